#include <png.h>

#include <algorithm>
#include <cmath>

#include "stages/registry.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

TEST_CASE("every command has help with examples") {
  const Scratch folder;
  const std::string overview = must(folder, "--help").out;
  for (const std::string command :
       {"run", "info", "stages", "plan", "phantom", "calibrate", "preview", "bench"}) {
    CHECK_HAS(overview, "\n  " + command);
    CHECK_HAS(must(folder, command + " --help").out, "Examples:\n  tomoprep " + command);
  }
  CHECK(must(folder, "--version").out == "tomoprep " TOMOPREP_VERSION "\n");
}

TEST_CASE("stages shows each stage with its parameters") {
  const Scratch folder;
  const std::string list = must(folder, "stages").out;
  for (const StageInfo& stage : all_stages()) {
    CHECK_HAS(list, stage.summary);
    const std::string page = must(folder, "stages " + stage.type).out;
    for (const Parameter& parameter : stage.parameters)
      CHECK_HAS(page, parameter.name + ": " + parameter.expectation());
  }
  CHECK_HAS(list, "margin_mm: a number >= 0 (mm); default 4");
}

TEST_CASE("info tells each value's origin") {
  const Scratch folder;
  save(folder / "p.npy", Frames(9, FloatFrame({5, 4})), DType::uint16);
  const auto plain = parse_json(must(folder, "info p.npy --json").out);
  CHECK(plain["frames"] == 9);
  CHECK(plain["height"] == 4);
  CHECK(plain["width"] == 5);
  CHECK(plain["dtype"] == "uint16");
  CHECK(plain.at("angles_deg").is_null());

  must(folder,
       "run p.npy --preset none -o q.h5 --set geometry.pixel_mm=2 --set "
       "geometry.source_to_detector_mm=inf");
  save_bytes(folder / "c.toml", "geometry = {pixel_mm = 3, sweep_axis = 'x'}");
  const std::string layered =
      "info q.h5 --scanner ge-essential -c c.toml --set geometry.sweep_axis=y --set "
      "geometry.chest_wall=left";
  const auto json = parse_json(must(folder, layered + " --json").out);
  CHECK(json["angles_deg"][0] == -12.5);
  CHECK(json["settings"]["geometry.pivot_height_mm"] ==
        parse_json(R"({"value": 40, "origin": "scanner preset"})"));
  CHECK(json["settings"]["geometry.source_to_detector_mm"] ==
        parse_json(R"({"value": "inf", "origin": "file"})"));
  CHECK(json["settings"]["geometry.pixel_mm"] ==
        parse_json(R"({"value": 3, "origin": "configuration"})"));
  CHECK(json["settings"]["geometry.sweep_axis"] ==
        parse_json(R"({"value": "y", "origin": "option"})"));
  CHECK_HAS(must(folder, layered).out, "scanner preset");
}

TEST_CASE("a plan with no stages reads back as one with no stages") {
  const Scratch folder;
  const Frames frames = {FloatFrame({3, 2}, 500)};
  save(folder / "p.tif", frames);
  save_bytes(folder / "none.toml", must(folder, "plan p.tif --preset none --flat 9000").out);
  must(folder, "run p.tif -c none.toml -o a.tif --backend cpu");
  CHECK((load(folder / "a.tif") == frames));
}

TEST_CASE("plan prints a configuration that gives the same result") {
  const Scratch folder;
  must(folder, "phantom -o s --size 48x64 --views 3");
  const std::string arguments =
      " s/projections.tif -c s/scan.toml --preset fbp --set ramp.cutoff=0.8 -o a.npy --backend cpu";
  const std::string plan = must(folder, "plan --dot plan.dot" + arguments).out;
  CHECK(folder.names() == std::vector<std::string>{"plan.dot", "s"});
  CHECK_HAS(plan, "flat_field, bad_pixels, field, log, cosine_weight, ramp");
  CHECK_HAS(plan, "Memory");
  CHECK_HAS(load_bytes(folder / "plan.dot"), "pass3 -> output");
  CHECK_HAS(must(folder, "plan --no-fusion" + arguments).out, "image A -> image B");

  save_bytes(folder / "resolved.toml", plan);
  must(folder, "run" + arguments);
  must(folder, "run s/projections.tif -c resolved.toml -o b.npy --backend cpu");
  CHECK((load_bytes(folder / "a.npy") == load_bytes(folder / "b.npy")));
}

TEST_CASE("preview draws each stack from black to white") {
  const Scratch folder;
  FloatFrame halves({200, 100}, 1000);
  for (int y = 0; y < 100; ++y) std::fill_n(&halves(0, y), 100, -3);
  halves(150, 50) = NAN;
  save(folder / "a.tif", {halves});
  save(folder / "b.tif", {FloatFrame({200, 100}, 7)});
  must(folder, "preview a.tif --compare b.tif -o a.png");

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  REQUIRE(png_image_begin_read_from_file(&image, (folder / "a.png").c_str()) != 0);
  Raster<std::uint8_t> picture({static_cast<int>(image.width), static_cast<int>(image.height)});
  REQUIRE(image.format == PNG_FORMAT_GRAY);
  REQUIRE(png_image_finish_read(&image, nullptr, picture.pixels.data(), 0, nullptr) != 0);
  const int quarter_x = picture.size.width / 4;
  const int quarter_y = picture.size.height / 4;
  CHECK(picture(quarter_x, quarter_y / 2) == 0);
  CHECK(picture(3 * quarter_x, quarter_y / 2) == 255);
  CHECK(picture(quarter_x, 3 * quarter_y) == 128);
}

BACKEND_TEST("bench times and checks every case", "[program]") {
  const Scratch folder;
  const auto results = parse_json(
      must(folder, "bench --json --size 203x96 --views 5 --samples 1" + on(backend)).out);
  CHECK(results.size() >= 8);
  CHECK(results[0]["case"] == "correct");
  for (const auto& result : results) {
    CHECK(result["ms"].get<double>() > 0);
    CHECK(result["floor_ms"].get<double>() > 0);
  }
  // Each way of timing, with its default number of samples.
  CHECK_HAS(must(folder,
                 "bench --size 32x24 --views 3 --case correct --case host --case latency "
                 "--case slices-latency" +
                     on(backend))
                .out,
            "slices-latency");
}

TEST_CASE("a terminal gets a progress bar") {
  const Scratch folder;
  save(folder / "p.npy", Frames(3, FloatFrame({5, 4})));
  CHECK_HAS(must(folder, "run p.npy --preset none -o a.npy", {.on_terminal = true}).err, "] 3/3");
  CHECK(
      must(folder, "run p.npy --preset none -o b.npy --quiet", {.on_terminal = true}).err.empty());
}

BACKEND_TEST("profile gives each stage's and each pass's time and traffic", "[program]") {
  const Scratch folder;
  must(folder, "phantom --no-step -o . --size 256x320 --views 3 --quiet");
  const std::string command = "profile projections.tif -c scan.toml --preset fbp" + on(backend);
  const auto figures = parse_json(must(folder, command + " --json").out);
  std::map<std::string, double> bytes_a_pixel;
  for (const auto& stage : figures["stages"]) {
    bytes_a_pixel[stage["stages"]] = stage["bytes"].get<double>() / (256 * 320);
    const double rate = stage["bytes"].get<double>() / stage["ms"].get<double>() / 1e6;
    CHECK(stage["ms"] > 0);
    CHECK(std::abs((rate / figures["copy_gb_per_s"].get<double>()) -
                   stage["share_of_copy"].get<double>()) < 1e-9);
  }
  // Counts, two maps and the result; and then one image in and one out.
  CHECK((bytes_a_pixel == std::map<std::string, double>{{"flat_field", 14},
                                                        {"bad_pixels", 8},
                                                        {"field", 8},
                                                        {"log", 8},
                                                        {"cosine_weight", 8},
                                                        {"ramp", 8}}));
  REQUIRE(figures["passes"].size() == 4);
  CHECK(figures["passes"][3]["bytes"] == 14 * 256 * 320);
  CHECK_HAS(must(folder, command + " --no-graph").out,
            "flat_field, bad_pixels, field, log, cosine_weight, ramp (");
}

}  // namespace tomoprep::test
