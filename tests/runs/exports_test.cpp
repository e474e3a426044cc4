
#include <cmath>
#include <sstream>

#include "app/phantom/projector.hpp"
#include "base/json.hpp"
#include "runs/exports.hpp"
#include "tests/support/catch.hpp"

namespace tomoprep::test {

namespace {

using Vector = std::array<double, 3>;
using Pixel = std::array<double, 2>;

constexpr Size kExportSize{300, 200};
constexpr int kExportViews = 3;

Vector operator-(const Vector& a, const Vector& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

double volume(const Vector& a, const Vector& b, const Vector& c) {
  const auto minor_of = [&](int i, int j) { return (b.at(i) * c.at(j)) - (b.at(j) * c.at(i)); };
  return (a[0] * minor_of(1, 2)) - (a[1] * minor_of(0, 2)) + (a[2] * minor_of(0, 1));
}

/// Where the ray through `point` meets centre + x column + y row, by Cramer's rule.
Pixel shadow(const std::array<Vector, 4>& view, const Vector& point, Pixel step = {1, 1}) {
  const auto& [source, centre, column, row] = view;
  const Vector ray = point - source;
  const double whole = volume(column, row, ray);
  return {
      (volume(source - centre, row, ray) / whole / step[0]) + ((kExportSize.width - 1) / 2.0),
      (volume(column, source - centre, ray) / whole / step[1]) + ((kExportSize.height - 1) / 2.0)};
}

Pixel centroid(const FloatFrame& frame) {
  Vector sums{};
  for (int y = 0; y < frame.size.height; ++y) {
    for (int x = 0; x < frame.size.width; ++x) {
      const double weight = frame(x, y) * frame(x, y);
      sums = {sums[0] + (weight * x), sums[1] + (weight * y), sums[2] + weight};
    }
  }
  return {sums[0] / sums[2], sums[1] / sums[2]};
}

SweepInfo sweep_of(const std::string& keys) {
  Configuration config = Configuration::parse(
      "[geometry]\npixel_mm = [0.5, 0.7]\nsource_to_detector_mm = 600\npivot_height_mm = 40\n"
      "angles_deg = [-20, 3, 15]\nsource_foot_px = [130, 90.5]\n" +
      keys);
  return make_plan_inputs(config, kExportSize, kExportViews, DType::float32).input;
}

}  // namespace

TEST_CASE("each export projects a bead to where the phantom's projector puts it") {
  const std::string trajectory = GENERATE("", "trajectory = 'linear'", "trajectory = 'circular'",
                                          "detector_angles_deg = [-5, 1, 8]");
  const std::string axis = GENERATE("x", "y");
  CAPTURE(trajectory, axis);
  const SweepInfo sweep = sweep_of(concat("sweep_axis = '", axis, "'\n", trajectory));
  const auto files = geometry_files(parse_packages("LEAP, rtk,astra,rtk"), "out/", sweep);
  REQUIRE(files.size() == 3);
  CHECK(files[0].path == "out.rtk.xml");
  std::istringstream astra(
      files[1].text.substr(files[1].text.find('\n', files[1].text.rfind('#'))));
  const auto leap = parse_json(files[2].text);
  CHECK(leap["numCols"] == kExportSize.width);

  phantom::Object object;
  object.beads.push_back({{17, -29, 60}, {3, 3, 3}, 1});
  const Vector bead = {axis == "x" ? 17.0 : -29.0, axis == "x" ? -29.0 : 17.0,
                       has(trajectory, "circular") ? 60.0 : 20.0};
  std::size_t matrix_at = 0;
  for (int view = 0; view < kExportViews; ++view) {
    const Pixel truth = centroid(phantom::project(object, sweep.geometry, kExportSize, view));
    const auto miss = [&](Pixel at) { return std::hypot(at[0] - truth[0], at[1] - truth[1]); };
    std::array<Vector, 4> vectors{};
    for (Vector& vector : vectors) astra >> vector[0] >> vector[1] >> vector[2];
    CHECK(miss(shadow(vectors, bead)) < 0.03);
    vectors = {leap["sourcePositions"][view], leap["moduleCenters"][view], leap["colVectors"][view],
               leap["rowVectors"][view]};
    CHECK(miss(shadow(vectors, bead, {leap["pixelWidth"], leap["pixelHeight"]})) < 0.03);

    matrix_at = files[0].text.find("<Matrix>", matrix_at) + 8;
    std::istringstream matrix(files[0].text.substr(matrix_at));
    Vector image{};
    for (double& sum : image) {
      Vector factors{};
      matrix >> factors[0] >> factors[1] >> factors[2] >> sum;
      sum += (factors[0] * bead[0]) + (factors[1] * bead[1]) + (factors[2] * bead[2]);
    }
    CHECK(miss({130 + (image[0] / image[2] / 0.5), 90.5 + (image[1] / image[2] / 0.7)}) < 0.03);
  }
}

TEST_CASE("an export names what the geometry lacks") {
  CHECK_FAILS(UsageError, "did you mean 'astra'", parse_packages("rtk,atsra"));
  const auto packages = parse_packages("astra");
  SweepInfo sweep = sweep_of("");
  sweep.geometry.pixel_mm.reset();
  CHECK_FAILS(UsageError, "geometry.pixel_mm", geometry_files(packages, "a.mha", sweep));
  sweep.geometry.source_to_detector_mm = INFINITY;
  CHECK_FAILS(UsageError, "cone beam", geometry_files(packages, "a.mha", sweep));
  sweep.geometry.angles_deg.clear();
  CHECK_FAILS(UsageError, "geometry.angles_deg", geometry_files(packages, "a.mha", sweep));
}

}  // namespace tomoprep::test
