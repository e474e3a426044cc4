
#include "io/formats/formats.hpp"
#include "tests/reference/corrections.hpp"
#include "tests/reference/filters.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

std::vector<reference::Picture> line_integrals(const Frames& frames, const Frames& darks,
                                               const Frames& flats) {
  const auto dark = reference::mean(widen(darks));
  const auto flat = reference::mean(widen(flats));
  const auto dead = reference::dead_or(dark, flat, reference::filled(flat, 0));
  std::vector<reference::Picture> images = widen(frames);
  for (reference::Picture& image : images)
    image = reference::log(reference::bad_pixels(reference::flat_field(image, dark, flat), dead));
  return images;
}

Frames frames_of(const std::unique_ptr<Stack>& stack) {
  Frames frames(stack->info().frames);
  for (int i = 0; i < stack->info().frames; ++i) frames[i] = stack->read_frame(i);
  return frames;
}

/// Checks `line-integrals`, and then `fbp` for a parallel beam. Neither scan has a shadow.
void check_scan(const Scratch& folder, const std::string& arguments,
                const std::vector<reference::Picture>& expected) {
  must(folder, "run -o out.tif " + arguments);
  must(folder,
       "run -o fbp.h5 --preset fbp --set geometry.source_to_detector_mm=inf --set "
       "field.margin_mm=0 " +
           arguments);
  const auto report = load_json(folder / "fbp.h5.json");
  REQUIRE(report.at("views").size() == expected.size());
  for (const auto& view : report.at("views")) CHECK(view.at("flags").empty());
  const Frames plain = load(folder / "out.tif");
  const Frames filtered = load(folder / "fbp.h5");
  REQUIRE(plain.size() == expected.size());
  for (std::size_t view = 0; view < expected.size(); ++view) {
    CAPTURE(view);
    check_close(plain[view], expected[view], kChainTolerance);
    check_close(filtered.at(view), reference::ramp(expected[view], {.window = "hann"}),
                kChainTolerance, 1e-6 / 2 * reference::norm(expected[view]));
  }
}

}  // namespace

BACKEND_TEST("the Diamond projections match the reference", "[program][data]") {
  const Scratch folder;
  const Path scan = public_data() / "measured/diamond";
  const auto expected = line_integrals(load(scan / "tiffs"), load(scan / "dark_00001.tiff"),
                                       load(scan / "flat_00001.tiff"));
  REQUIRE(expected.size() == 91);
  check_scan(folder,
             concat(scan / "tiffs", " --dark ", scan / "dark_00001.tiff", " --flat ",
                    scan / "flat_00001.tiff", on(backend)),
             expected);
  CHECK(load_json(folder / "out.tif.json")["counts"]["repaired"] == 1);
}

BACKEND_TEST("the tooth scan matches the reference with its own calibration", "[program][data]") {
  const Scratch folder;
  const Path scan = public_data() / "measured/tooth.h5";
  const auto stack = open_file(scan);
  const auto expected =
      line_integrals(frames_of(stack), frames_of(stack->darks()), frames_of(stack->flats()));
  REQUIRE(expected.size() == 181);
  check_scan(folder, concat(scan, on(backend)), expected);
  CHECK(open_file(folder / "fbp.h5")->info().angles_deg == stack->info().angles_deg);
}

}  // namespace tomoprep::test
