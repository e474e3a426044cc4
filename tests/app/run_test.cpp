#include <cmath>

#include "data/series_mean.hpp"
#include "io/disk/hash.hpp"
#include "tests/reference/corrections.hpp"
#include "tests/reference/filters.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

/// p.tif, with dark.npy and flat.h5 of several frames each.
struct Scan {
  Scan() {
    frames[1](5, 5) = 0;
    frames[2](6, 6) = 65535;
    for (FloatFrame& flat : flats) flat(2, 3) = 0;
    save(folder / "p.tif", frames, DType::uint16);
    save(folder / "dark.npy", darks, DType::int16);
    save(folder / "flat.h5", flats);
  }

  [[nodiscard]] reference::Picture line_integrals(int view) const {
    const auto dark = reference::mean(widen(darks));
    const auto flat = reference::mean(widen(flats));
    const auto response =
        reference::like(flat, [&](int x, int y) { return flat.at(x, y) - dark.at(x, y); });
    return reference::log(
        reference::bad_pixels(reference::flat_field(widen(frames[view]), dark, flat),
                              reference::dead_or(dark, flat, reference::filled(flat, 0))),
        0.5 / reference::lit_median(response));
  }

  Scratch folder;
  Size size{37, 23};
  Frames frames = random_counts(size, 5, 500, 3000);
  Frames darks = random_counts(size, 3, 90, 110);
  Frames flats = random_frames(size, 2, 3000, 3300);
};

constexpr std::string_view kRunScan = "run p.tif --dark dark.npy --flat flat.h5 ";

}  // namespace

BACKEND_TEST("run makes line integrals in each format", "[program]") {
  const Scan scan;
  const std::string output = GENERATE("out.tif", "out.h5", "out.npy", "out/");
  const Exit exit = must(scan.folder, concat(kRunScan, "-o ", output, on(backend)));
  const Frames result = load(scan.folder.path() / output);
  REQUIRE(result.size() == 5);
  for (int view = 0; view < 5; ++view)
    check_close(result[view], scan.line_integrals(view), kChainTolerance);
  CHECK(exit.out.empty());
  CHECK_HAS(exit.err, "assumed   pivot_height_mm = 0, sweep_axis = x");
  CHECK_FALSE(has(exit.err, "warning"));
  CHECK_FALSE(has(exit.err, "\r"));
  CHECK(scan.folder.names().size() == 5);
}

BACKEND_TEST("the report tells what was done to what", "[program]") {
  const Scan scan;
  save_bytes(scan.folder / "angles.txt", "-20\n-10\n0\n10\n30\n");
  save_bytes(scan.folder / "bad.txt", "2 3\n9 9\n");
  const Exit exit =
      must(scan.folder,
           concat(kRunScan, "-o out.npy --quiet --angles angles.txt --bad-pixels bad.txt ",
                  "--set geometry.source_to_detector_mm=600 --set log.floor=1e-4", on(backend)));
  CHECK(exit.err.empty());
  const auto report = load_json(scan.folder / "out.npy.json");
  CHECK(report["format_version"] == 1);
  CHECK(report["program_version"] == TOMOPREP_VERSION);
  CHECK(" --backend " + report["backend"].get<std::string>() == on(backend));
  CHECK(
      report["output"] ==
      parse_json(
          R"({"frames": 5, "height": 23, "width": 37, "dtype": "float32", "domain": "line_integral"})"));
  CHECK(
      report["counts"] ==
      parse_json(
          R"({"dead": 1, "repaired": 2, "unrepaired": 0, "outside": 0, "clamped": 1, "saturated": 1,
                                "non_finite": 0, "overflowed": 0})"));
  CHECK(report["configuration"]["stage"][2] == parse_json(R"({"type": "log", "floor": 1e-4})"));
  CHECK(std::abs(report["views"][4]["source_u_mm"].get<double>() - 300) < 1e-9);
  REQUIRE(report["inputs"].size() == 5);
  for (const auto& input : report["inputs"])
    CHECK(input["xxh128"] == hash_file(scan.folder / input["path"].get<std::string>()));
}

TEST_CASE("auto says which back end it took") {
  const Scan scan;
  const Exit hidden =
      must(scan.folder, concat(kRunScan, "-o a.tif"), {"export CUDA_VISIBLE_DEVICES="});
  CHECK_HAS(hidden.err, "back end  cpu");
  const Exit refused = tomoprep(scan.folder, concat(kRunScan, "-o b.tif --backend cuda"),
                                {"export CUDA_VISIBLE_DEVICES="});
  CHECK(refused.status == 1);
  CHECK_HAS(refused.err, "cannot use CUDA");
}

TEST_CASE("auto takes a GPU that works", "[program][cuda]") {
  const Scan scan;
  CHECK_HAS(must(scan.folder, concat(kRunScan, "-o a.tif --no-graph --no-fusion")).err,
            "back end  cuda");
  CHECK_HAS(tomoprep(scan.folder, concat(kRunScan, "-o b.tif --backend cuda --device 99")).err,
            "no GPU number 99");
}

TEST_CASE("an output is processed further as it is") {
  const Scan scan;
  save_bytes(scan.folder / "ramp.toml", one_stage("ramp"));
  must(scan.folder,
       concat(kRunScan, "-o first.tif --set geometry.pixel_mm=0.5 --set geometry.sweep_axis=y ",
              "--set 'geometry.angles_deg={first=1,last=5}' --set geometry.reverse_angles=true"));
  const Exit second = must(scan.folder, "run first.tif -c ramp.toml -o second.npy");
  CHECK_HAS(second.err, "assumed   pivot_height_mm = 0, source_foot_px");
  check_close(load(scan.folder / "second.npy")[0],
              reference::ramp(scan.line_integrals(0), {.axis = 'y', .pitch = 0.5}),
              kChainTolerance);
  CHECK(load_json(scan.folder / "second.npy.json")["geometry"]["angles_deg"] ==
        Json{-1, -2, -3, -4, -5});

  const Exit again = tomoprep(scan.folder, "run first.tif --flat 1 -o third.tif");
  CHECK(again.status == 2);
  CHECK_HAS(again.err, "the input's domain is line_integral");
}

TEST_CASE("options win over the file and a preset replaces its stages") {
  const Scan scan;
  save_bytes(scan.folder / "sub dir/c.toml",
             one_stage("flat_field") + "calibration = {dark = 7, flat = '../flat.h5'}");
  must(scan.folder, "run p.tif -c 'sub dir/c.toml' --dark -100 -o 'r\u00e9sultat 1.npy'",
       {"export LC_ALL=de_DE.UTF-8"});
  const auto in = widen(scan.frames[0]);
  check_close(
      load(scan.folder / "r\u00e9sultat 1.npy")[0],
      reference::flat_field(in, reference::filled(in, -100), reference::mean(widen(scan.flats))),
      kStageTolerance);
  must(scan.folder, "run p.tif p.tif -c 'sub dir/c.toml' --preset none -o copy.h5");
  CHECK((load(scan.folder / "copy.h5").at(7) == scan.frames[2]));
}

TEST_CASE("calibration and an earlier output among the frames are not read as frames") {
  const Scan scan;
  for (int i = 0; i < 3; ++i) save(scan.folder / concat("in/p", i, ".tif"), {scan.frames[i]});
  for (int run = 0; run < 2; ++run) {
    const Exit exit = must(scan.folder, "run in --flat in/p0.tif -o in/p3.tif --overwrite --quiet");
    CHECK(exit.err.empty());
    CHECK(load(scan.folder / "in/p3.tif").size() == 2);
  }
}

TEST_CASE("what the user should know is a warning and is in the report") {
  const Scratch folder;
  FloatFrame frame({40, 40}, 50);
  frame(20, 20) = NAN;
  for (int y = 0; y < 40; ++y) frame(0, y) = frame(1, y) = 0;
  save(folder / "p.npy", Frames(9, frame));
  save(folder / "constant.tif", {FloatFrame({40, 40}, 100)});
  save(folder / "saturated.tif", {FloatFrame({40, 40}, 255)}, DType::uint8);
  save_bytes(folder / "angles", "-.4 -.3 -.2 -.1 0 .1 .2 .3 .4");
  const Texts row = GENERATE(values<Texts>({
      {"--flat 100", "9 non-finite input samples"},
      {"--flat 100", "`field`"},
      {"--flat auto --set input.saturation=50", "give the true level as the flat"},
      {"--flat constant.tif", "constant.tif: it is constant"},
      {"--flat saturated.tif", "100% of its pixels are saturated"},
      {"--flat 100 --angles angles", "radians"},
      {"--flat 100 --preset none", "calibration.flat is not used"},
  }));
  CHECK_HAS(must(folder, concat("run p.npy -o out.npy --quiet ", row.first)).err, row.second);
  CHECK_HAS(load_json(folder / "out.npy.json")["warnings"].dump(), row.second);
}

BACKEND_TEST("resident memory does not grow with the views", "[program][large]") {
  const Scratch folder;
  const std::string format = GENERATE("tif", "h5");
  const auto peak_for = [&](int views) {
    save(folder / ("p." + format), Frames(views, FloatFrame({512, 512}, 900)), DType::uint16);
    return must(folder,
                concat("run p.", format, " --flat 1000 --overwrite -o out.", format, on(backend)))
        .peak_kib;
  };
  const long few = peak_for(40);
  const long many = peak_for(400);
  constexpr long kFrameKib = 512;
  CHECK(few > 10 * kFrameKib);
  CHECK(many < few + (20 * kFrameKib));
}

BACKEND_TEST("frames that are written back early arrive whole", "[program][large]") {
  const Scratch folder;
  const Frames frames = random_counts({1301, 1003}, 3, 0, 60000);
  save(folder / "p.npy", frames, DType::uint16);
  for (const std::string output : {"out.tif", "out.h5", "out/"}) {
    must(folder, "run p.npy --preset none -o " + output + on(backend));
    CHECK((load(folder.path() / output) == frames));
  }
}

TEST_CASE("the mean of many calibration frames is that of float64") {
  const Size size{67, 45};
  const Frames frames = random_frames(size, GENERATE(1, 16, 37), -10, 3000);
  const FrameSource series{size, DType::float32, static_cast<int>(frames.size()),
                           [&](int frame, std::span<std::byte> samples) {
                             std::ranges::copy(to_samples(frames[frame], DType::float32),
                                               samples.begin());
                           }};
  const FloatFrame mean = mean_of_flats(series, "the flat", INFINITY, 0).mean;
  check_close(mean, reference::mean(widen(frames)), 1e-7);
}

BACKEND_TEST("dump-stages writes the stack after each stage and changes nothing", "[program]") {
  const Scan scan;
  must(scan.folder, concat(kRunScan, "-o plain.npy", on(backend)));
  must(scan.folder, concat(kRunScan, "-o out.npy --dump-stages steps", on(backend)));
  CHECK((load(scan.folder / "out.npy") == load(scan.folder / "plain.npy")));
  CHECK((load(scan.folder / "steps/03-log.npy") == load(scan.folder / "plain.npy")));
  check_close(load(scan.folder / "steps/01-flat_field.npy")[4],
              reference::flat_field(widen(scan.frames[4]), reference::mean(widen(scan.darks)),
                                    reference::mean(widen(scan.flats))),
              kStageTolerance);
  const auto report = load_json(scan.folder / "steps/02-bad_pixels.npy.json");
  CHECK(report["output"]["domain"] == "transmission");
  CHECK(report["configuration"]["stage"].size() == 2);
  CHECK(tomoprep(scan.folder, concat(kRunScan, "-o other.npy --dump-stages steps")).status == 2);
}

BACKEND_TEST("per_view reads flat k for view k", "[program]") {
  const Scan scan;
  must(scan.folder,
       "run p.tif --flat p.tif --set flat_field.per_view=true -o out.npy" + on(backend));
  for (const FloatFrame& frame : load(scan.folder / "out.npy"))
    check_close(frame, widen(FloatFrame(scan.size)), 0, 1e-5);
  const Exit exit =
      tomoprep(scan.folder, concat(kRunScan, "--set flat_field.per_view=true -o other.npy"));
  CHECK(exit.status == 1);
  CHECK_HAS(exit.err, "has 2 frames but per_view needs one for each of the 5 views");
}

}  // namespace tomoprep::test
