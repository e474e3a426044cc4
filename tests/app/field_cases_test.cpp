// Files as users have them, through the executable. The readers' own tests are in tests/data.

#include <cmath>

#include "runs/study.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

template <class T>
std::string raw_bytes(const FloatFrame& frame, bool big_endian = false) {
  std::string bytes;
  for (const float value : frame.pixels) {
    const auto sample = static_cast<T>(value);
    std::string own(reinterpret_cast<const char*>(&sample), sizeof(T));
    if (big_endian) std::ranges::reverse(own);
    bytes += own;
  }
  return bytes;
}

constexpr const char* kRaw = "input.raw = { width = 5, height = 4, dtype = 'uint16' }\n";

}  // namespace

TEST_CASE("the same counts give the same result in every type and byte order") {
  const Scratch folder;
  const FloatFrame counts = random_counts({5, 4}, 1, 100, 900)[0];
  save(folder / "p.tif", {counts}, DType::uint16);
  save(folder / "flat.tif", {random_frame({5, 4}, 1000, 1100)});
  must(folder, "run p.tif --flat flat.tif -o expected.npy");
  for (const auto& [layout, bytes] : std::vector<std::pair<std::string, std::string>>{
           {R"(dtype="int16")", raw_bytes<std::int16_t>(counts)},
           {R"(dtype="uint16", byte_order="big")", raw_bytes<std::uint16_t>(counts, true)},
           {R"(dtype="int32", offset=3)", "abc" + raw_bytes<std::int32_t>(counts)},
           {R"(dtype="float32")", raw_bytes<float>(counts)},
           {R"(dtype="float64", byte_order="big")", raw_bytes<double>(counts, true)}}) {
    CAPTURE(layout);
    save_bytes(folder / "p.img", bytes);
    must(folder, concat("run p.img --flat flat.tif -o out.npy --overwrite --set "
                        "'input.raw={width=5, height=4, ",
                        layout, "}'"));
    CHECK((load(folder / "out.npy") == load(folder / "expected.npy")));
  }
}

TEST_CASE("a folder of raw files is read with its calibration and without its junk") {
  const Scratch folder;
  const Frames frames = random_counts({5, 4}, 3, 100, 900);
  for (int i = 0; i < 3; ++i)
    save_bytes(folder / concat("in/v-", 8 + i), raw_bytes<std::uint16_t>(frames[i]));
  save_bytes(folder / "in/open.bin", raw_bytes<std::uint16_t>(FloatFrame({5, 4}, 1024)));
  for (const char* junk : {"Thumbs.db", "scan.log", "._v-8"})
    save_bytes(folder / concat("in/", junk), std::string(40, 'x'));
  save_bytes(folder / "in/README", "Three views");
  save_bytes(folder / "c.toml", kRaw + one_stage("flat_field"));
  CHECK_FALSE(has(must(folder, "run in -c c.toml --flat in/open.bin -o out.raw").err, "left out"));
  FloatFrame expected = frames[2];
  for (float& value : expected.pixels) value /= 1024;
  CHECK(load_bytes(folder / "out.raw").substr(160) == raw_bytes<float>(expected));
  CHECK(load_json(folder / "out.raw.json")["configuration"]["input"]["raw"]["width"] == 5);
  // The report beside a raw output gives its layout.
  CHECK((load(folder / "out.raw").at(2) == expected));
  CHECK(Configuration::parse(Configuration::parse(kRaw).to_toml())
            .settings.integer("input.raw.height") == 4);
  must(folder, "calibrate --dark in/v-8 --flat in/open.bin -c c.toml -o maps");
  CHECK((load(folder / "maps/dark.tif").at(0) == frames[0]));

  save_bytes(folder / "in/v-10", std::string(39, 'x'));
  const Exit cut = tomoprep(folder, "run in -c c.toml --flat 1 -o cut.tif");
  CHECK(cut.status == 1);
  CHECK_HAS(cut.err, "v-10: has 39 bytes");
  CHECK_FALSE(std::filesystem::exists(folder / "cut.tif"));
  CHECK_HAS(tomoprep(folder, "info in/v-8").err, "input.raw");
  CHECK_HAS(tomoprep(folder, "info in --set input.raw.width=5").err,
            "input.raw.height is required");
  CHECK_HAS(tomoprep(folder, "info in --set 'input.raw={widht=5}'").err,
            "did you mean 'input.raw.width'");
}

TEST_CASE("dead pixels and counts under the dark and NaN leave a finite output and are counted") {
  const Scratch folder;
  FloatFrame counts({9, 9}, 500);
  FloatFrame flat = random_frame({9, 9}, 1000, 1100);
  flat(1, 1) = 100;
  counts(4, 4) = 50;
  counts(7, 7) = NAN;
  save(folder / "p.npy", {counts});
  save(folder / "flat.npy", {flat});
  must(folder, "run p.npy --dark 100 --flat flat.npy -o out.npy");
  CHECK(std::ranges::all_of(load(folder / "out.npy")[0].pixels,
                            [](float v) { return std::isfinite(v); }));
  const Json counted = load_json(folder / "out.npy.json")["counts"];
  CHECK(counted["dead"] == 1);
  CHECK(counted["clamped"] == 2);
  CHECK(counted["non_finite"] == 1);
}

TEST_CASE("acquisition order is kept where it is not angle order") {
  const Scratch folder;
  const Frames frames = random_counts({3, 2}, 6, 0, 1000);
  save(folder / "d\u00e9j\u00e0 vu/part 2.TIF", {frames.begin(), frames.begin() + 3});
  save(folder / "d\u00e9j\u00e0 vu/part 3.tiff", {frames.begin() + 3, frames.end()});
  save_bytes(folder / "angles", "0\n10\n-10\n20\n-20\n30\n");
  must(folder, "run 'd\u00e9j\u00e0 vu' --angles angles --preset none -o out.h5");
  CHECK((load(folder / "out.h5") == frames));
  CHECK(parse_json(must(folder, "info out.h5 --json").out)["angles_deg"] ==
        Json{0, 10, -10, 20, -20, 30});
}

TEST_CASE("a MetaImage's spacing is the pitch and its origin is the foot") {
  const Scratch folder;
  save(folder / "p.tif", {FloatFrame({5, 3}, 1)});
  must(folder,
       "run p.tif --preset none -o a.mha --set 'geometry.pixel_mm=[0.5,0.25]' --set "
       "geometry.chest_wall=right");
  CHECK_HAS(load_bytes(folder / "a.mha"), "Offset = -2 -0.25 0\nElementSpacing = 0.5 0.25 1\n");
  std::filesystem::remove(folder / "a.mha.json");
  CHECK_HAS(must(folder, "info a.mha").out, "[0.5, 0.25]");
  must(folder, "run p.tif --preset none -o b.mha");
  CHECK_FALSE(has(must(folder, "info b.mha").out, "pixel_mm"));
}

TEST_CASE("an output's guesses stay with its frame when it is read again") {
  const Scratch folder;
  save(folder / "p.tif", {FloatFrame({9, 5}, 1)});
  save_bytes(folder / "c.toml",
             "stage = [{type = 'crop', roi = [3, 0, 6, 5]}, {type = 'transpose'}]");
  must(folder, "run p.tif -c c.toml -o a.tif");
  const auto settings = parse_json(must(folder, "info a.tif --json").out)["settings"];
  CHECK(settings["geometry.source_foot_px"]["value"] == Json{2, 1});
  CHECK(settings["geometry.sweep_axis"]["value"] == "y");
}

TEST_CASE("the public raw scan and angle list read whole", "[data]") {
  const Scratch folder;
  const std::string raw = public_data() / "formats/raw/tetra_";
  must(folder,
       concat("run '", raw, "projections.raw' --dark '", raw, "dark.raw' --flat auto -o out.npy ",
              R"(--set 'input.raw={width=150, height=150, dtype="uint16"}')"));
  const Frames frames = load(folder / "out.npy");
  CHECK(frames.size() == 21);
  CHECK(frames[0](75, 75) > frames[0](2, 2) + 0.1);
  save(folder / "p.npy", Frames(77, FloatFrame({1, 1})));
  const auto info = parse_json(must(folder, concat("info p.npy --json --angles ",
                                                   public_data() / "formats/other/HAADF.rawtlt"))
                                   .out);
  CHECK(info["angles_deg"].front() == -76);
  CHECK(info["angles_deg"].back() == 76);
}

TEST_CASE("the measured head sweep brings the sinuses into focus at one height", "[data]") {
  const Scratch folder;
  // The set has no distances; these are guesses.
  save_bytes(folder / "head.toml",
             "input.raw = { width = 512, height = 512, dtype = 'uint8' }\n[geometry]\ntrajectory = "
             "'circular'\npixel_mm = 0.8\nsource_to_detector_mm = 1500\npivot_height_mm = "
             "500\nangles_deg = { first = -20, last = 20 }\n");
  must(folder, concat("run ", public_data() / "measured/head-sweep",
                      " -c head.toml --preset fbp --flat auto -o head.mha"));
  must(folder, "preview head.mha --plane-mm 40 -o plane.png");
  CHECK(load_json(folder / "head.mha.json")["from_images"] == Json{"geometry.sweep_axis"});
  must(folder, "run head.mha --slices=-40:40:80 -o slices.mha");
  const std::vector<FloatFrame> slices = load(folder / "slices.mha");
  const auto mean = [&](int x, double height) {
    double sum = 0;
    for (const float value :
         Remap{.size = {4, 16}, .x0 = x, .y0 = 292}(slices.at(height > 0 ? 1 : 0)).pixels)
      sum += value;
    return sum / 64;
  };
  // Each sinus's inner wall, less the air beside it.
  const auto contrast = [&](double height) {
    return mean(220, height) - mean(212, height) + mean(248, height) - mean(256, height);
  };
  CHECK(contrast(40) > 2 * std::abs(contrast(-40)));
}

}  // namespace tomoprep::test
