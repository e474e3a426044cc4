#include <numeric>

#include "app/phantom/faults.hpp"
#include "app/phantom/projector.hpp"
#include "tests/validation/figures.hpp"

namespace tomoprep::test {

namespace {

Geometry one_view() {
  Configuration config = Configuration::parse(
      "geometry = {pixel_mm = 0.68, source_to_detector_mm = 650, sweep_axis = 'y', chest_wall = "
      "'left', angles_deg = [10]}");
  return resolve_geometry(config.settings, kPhantomSize, 1);
}

}  // namespace

BACKEND_TEST("the full chain undoes every fault and needs each of its corrections",
             "[validation][program]") {
  const Scratch folder;
  must(folder, concat(kPhantom, views_option(9, 3),
                      "-o . --no-noise --fault all --fault glare=0.3 --calibration-frames 1"));
  const Frames truth = load(folder / "line_integrals.tif");
  const Rect open_field{0, 28, kPhantomSize.width, kPhantomSize.height - 56};
  const auto error_of = [&](const std::string& arguments) {
    return rms_difference(result_of(folder, backend, "projections.tif " + arguments), truth,
                          open_field);
  };
  const double plain = figure("error of line-integrals",
                              error_of("-c scan.toml --dark ideal_dark.tif --flat ideal_flat.tif"));
  const double full = figure("error of the full chain", error_of("-c corrections.toml"));
  CHECK(figure("their ratio", plain / full) >= 20);

  const Configuration all = Configuration::parse(load_bytes(folder / "corrections.toml"));
  REQUIRE(all.stages.size() == 11);
  for (auto stage = all.stages.begin(); stage != all.stages.end(); ++stage) {
    if (stage->label() == "flat_field" || stage->label() == "log") continue;
    Configuration fewer = all;
    fewer.stages.erase(fewer.stages.begin() + (stage - all.stages.begin()));
    save_bytes(folder / "fewer.toml", fewer.to_toml());
    CHECK(figure("error without " + stage->label(), error_of("-c fewer.toml")) > full);
  }
}

BACKEND_TEST("lag with fitted coefficients removes the ghost", "[validation][program]") {
  const Scratch folder;
  const std::string phantom = "phantom --size 176x224 --defects 0 --fault none ";
  must(folder, phantom + "-o noisy --fault lag --fault hits --views 1 --calibration-frames 32");
  must(folder, phantom + "-o lagging --fault lag --no-noise");
  must(folder, phantom + "-o clean --no-noise");
  must(folder,
       "calibrate --dark noisy/darks.tif --flat noisy/flats.tif --step noisy/step.tif -o maps");
  Configuration fitted = Configuration::parse(load_bytes(folder / "maps/calibration.toml"));
  REQUIRE(fitted.stages.back().label() == "log");
  fitted.stages.pop_back();
  save_bytes(folder / "maps/linear.toml", fitted.to_toml());
  const Frames corrected =
      result_of(folder, backend, "lagging/projections.tif -c maps/linear.toml");

  // The flat of a panel with lag holds a frame's own share of it, so each scan has its own.
  const std::string no_lag = " -c maps/linear.toml --set 'lag.decay=[1]' --set 'lag.weight=[0]'";
  const Frames ghosted = result_of(folder, backend, "lagging/projections.tif" + no_lag);
  const Frames clean =
      result_of(folder, backend, "clean/projections.tif --flat clean/ideal_flat.tif" + no_lag);
  CHECK(figure("ghost removed", removed(ghosted, corrected, clean, whole(clean[0].size))) >= 0.95);
}

BACKEND_TEST("deglare removes the signal under an opaque disc", "[validation]") {
  FloatFrame disc(kPhantomSize, 1);
  for (int y = 0; y < disc.size.height; ++y) {
    for (int x = 0; x < disc.size.width; ++x)
      disc(x, y) = std::hypot(x - 150, y - 200) < 30 ? 0 : 1;
  }
  FloatFrame veiled = disc;
  phantom::Faults{.glare = 0.1}.add_glare(veiled, one_view());
  const Result result = process(
      backend, {one_stage("deglare", "fraction = 0.1, range_mm = 2") + "geometry.pixel_mm = 0.68",
                {veiled}});
  CHECK(figure("glare removed", removed({veiled}, result.frames, {disc}, {130, 180, 41, 41})) >=
        0.95);
}

BACKEND_TEST("scatter removes the scatter even with wrong widths", "[validation]") {
  const double scale = GENERATE(1.0, 0.8, 1.2);
  const Geometry geometry = one_view();
  const FloatFrame truth =
      phantom::project(phantom::make_breast(geometry, kPhantomSize, 1), geometry, kPhantomSize, 0);
  const FloatFrame total = phantom::Faults{.scatter = 0.25}.transmit(truth, geometry);
  const Result result =
      process(backend, {one_stage("scatter", concat("widths_mm = [", 8 * scale, ',', 24 * scale,
                                                    "], amplitudes = [0.1, 0.15]")) +
                            "geometry.pixel_mm = 0.68",
                        {total}});
  const double share = removed({total}, result.frames,
                               {phantom::Faults{}.transmit(truth, geometry)}, whole(kPhantomSize));
  CHECK(figure(concat("scatter removed with its widths times ", scale), share) >=
        (scale == 1 ? 0.95 : 0.8));
}

BACKEND_TEST("an automatic flat finds the air beside an object that fills the frame",
             "[validation][program]") {
  const Scratch folder;
  const int air = GENERATE(10000, 1000);
  must(folder,
       concat(
           kPhantom,
           "-o . --uniform --fault none --fault hits --set 'geometry.angles_deg=[0]' --air-counts ",
           air));
  save_bytes(folder / "auto.toml",
             "stage = [{type = 'crop', roi = [0, 80, 272, 288]}, {type = 'flat_field'}]");
  const FloatFrame found =
      result_of(folder, backend, "projections.tif -c auto.toml --dark 400 --flat auto")[0];
  CHECK(load_json(folder / "out.npy.json")["warnings"].empty());
  const FloatFrame known = result_of(
      folder, backend, concat("projections.tif -c auto.toml --dark 400 --flat ", air + 400))[0];
  const FloatFrame truth = load(folder / "line_integrals.tif")[0];
  double covered = 0;
  for (int i = 0; i < 272 * 288; ++i) covered += truth(i % 272, 80 + (i / 272)) > 0 ? 1 : 0;
  CHECK(covered / (272 * 288) >= 0.75);
  const auto sum = [](const FloatFrame& frame) {
    return std::reduce(frame.pixels.begin(), frame.pixels.end(), 0.0);
  };
  CHECK(figure(concat("error of an air level of ", air), std::abs((sum(known) / sum(found)) - 1)) <=
        0.01);
}

}  // namespace tomoprep::test
