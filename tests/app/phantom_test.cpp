#include <cmath>

#include "app/phantom/projector.hpp"
#include "tests/support/program.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

namespace {

/// The root mean square of `weigh(error, true value)` over a stack.
template <class Weigh>
double rms_error(const Frames& result, const Frames& truth, Weigh weigh) {
  double sum = 0;
  for (std::size_t view = 0; view < truth.size(); ++view) {
    for (std::size_t i = 0; i < truth[view].pixels.size(); ++i) {
      sum +=
          std::pow(weigh(result[view].pixels[i] - truth[view].pixels[i], truth[view].pixels[i]), 2);
    }
  }
  return std::sqrt(sum / static_cast<double>(truth.size() * truth[0].pixels.size()));
}

}  // namespace

TEST_CASE("the phantom depends on its seed alone") {
  const Scratch folder;
  must(folder, "phantom -o a --size 40x50 --views 3 --seed 7");
  must(folder, "phantom -o b --size 40x50 --views 3 --seed 7 --no-step");
  must(folder, "phantom -o c --size 40x50 --views 3 --seed 8");
  CHECK((load_bytes(folder / "a/projections.tif") == load_bytes(folder / "b/projections.tif")));
  CHECK(std::filesystem::exists(folder / "a/step.tif"));
  CHECK_FALSE(std::filesystem::exists(folder / "b/step.tif"));
  CHECK((load(folder / "a/projections.tif") != load(folder / "c/projections.tif")));
  CHECK(tomoprep(folder, "phantom -o a --size 40x50").status == 2);
}

TEST_CASE("line-integrals recovers the phantom's truth") {
  const Scratch folder;
  must(folder, "phantom -o s --size 160x200 --views 5 --no-noise --fault none");
  must(folder, "run s/projections.tif -c s/scan.toml -o out.tif");
  must(folder, "run s/projections.tif --flat 10000 --dark 400 -o crude.tif");
  const Frames truth = load(folder / "s/line_integrals.tif");
  const auto plain = [](double error, double) { return error; };
  CHECK(std::ranges::max(truth[2].pixels) > 2);
  CHECK(rms_error(load(folder / "out.tif"), truth, plain) < 0.005);
  CHECK(rms_error(load(folder / "crude.tif"), truth, plain) > 0.1);
}

BACKEND_TEST("the default phantom comes out right with its lag and its collimator", "[program]") {
  const Scratch folder;
  must(folder, "phantom -o . --size 176x224 --calibration-frames 16");
  const Frames truth = load(folder / "line_integrals.tif");
  // The greatest mean error of a view, and of a column in all views, between the blades.
  const auto errors_of = [&](const std::string& arguments) {
    must(folder, "run projections.tif -o out.npy --overwrite " + arguments + on(backend));
    const Frames result = load(folder / "out.npy");
    constexpr Rect kField{0, 20, 176, 184};
    std::vector<double> views(truth.size());
    std::vector<double> columns(kField.width);
    for (std::size_t view = 0; view < truth.size(); ++view) {
      for (int i = 0; i < kField.width * kField.height; ++i) {
        const int x = i % kField.width;
        const int y = kField.y + (i / kField.width);
        const double error = result[view](x, y) - truth[view](x, y);
        views[view] += error / static_cast<double>(kField.size().pixels());
        columns[x] += error / static_cast<double>(kField.height * truth.size());
      }
    }
    const auto greatest = [](const std::vector<double>& means) {
      return std::max(std::ranges::max(means), -std::ranges::min(means));
    };
    return std::pair(greatest(views), greatest(columns));
  };
  // Uncorrected lag is about 2% of the signal, which the flats hold too.
  const auto [plain_view, plain_column] = errors_of("--dark darks.tif --flat flats.tif");
  CHECK(plain_view < 0.02);
  CHECK(plain_column < 0.03);
  must(folder, "calibrate --dark darks.tif --flat flats.tif --step step.tif -o maps");
  const auto [view, column] =
      errors_of("-c scan.toml -c maps/calibration.toml --preset line-integrals");
  CHECK(view < 0.002);
  CHECK(column < 0.005);
}

TEST_CASE("the phantom's noise is that of its photons") {
  const Scratch folder;
  must(folder,
       "phantom -o s --size 160x200 --views 2 --defects 0 --air-counts 4000 --calibration-frames "
       "64 --fault none");
  must(folder, "run s/projections.tif -c s/scan.toml -o out.tif");
  // The deviation of p is 1 / sqrt(photons). The heel takes 7% of them, on average.
  const double ratio = rms_error(
      load(folder / "out.tif"), load(folder / "s/line_integrals.tif"),
      [](double error, double p) { return error * std::sqrt(0.93 * 4000 * std::exp(-p)); });
  CHECK(std::abs(ratio - 1) < 0.03);
}

TEST_CASE("a bead's shadow falls where the source's pose puts it") {
  const std::string keys = GENERATE("trajectory = 'arc'", "trajectory = 'linear'",
                                    "detector_angles_deg = [4]", "trajectory = 'circular'");
  Configuration config = Configuration::parse(
      "[geometry]\npixel_mm = 0.5\nsource_to_detector_mm = 600\npivot_height_mm = 50\nangles_deg = "
      "[20]\n" +
      keys);
  const Geometry geometry = resolve_geometry(config.settings, {301, 201}, 1);
  const FloatFrame frame =
      phantom::project({{}, {{{12, -9, 30}, {2, 2, 2}, 0.25}}}, geometry, {301, 201}, 0);

  const bool turns = geometry.trajectory == Trajectory::circular;
  const double tilt = radians(turns ? 20 : (geometry.detector_angles_deg.empty() ? 0 : 4));
  const double u = (12 * std::cos(tilt)) - (30 * std::sin(tilt));
  const double z = (12 * std::sin(tilt)) + (30 * std::cos(tilt)) + (turns ? 50 : 0);
  const Vector3 source = geometry.pose(0).source_over_foot();
  const double magnification = source[2] / (source[2] - z);
  const auto peak = std::ranges::max_element(frame.pixels);
  const auto place = std::div(static_cast<int>(peak - frame.pixels.begin()), 301);
  CHECK(std::abs(place.rem - (150 + (2 * (source[0] + ((u - source[0]) * magnification))))) < 0.6);
  CHECK(std::abs(place.quot - (100 - (2 * 9 * magnification))) < 0.6);
  CHECK(std::abs(*peak - 1) < 0.02);
}

}  // namespace tomoprep::test
