#include "runs/exports.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/named.hpp"
#include "data/poses.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kOption = "--export-geometry";

/// Formats a number at full precision, and never as -0.
std::string written(double number) { return to_toml(number + 0.0); }

std::string written(std::span<const double> numbers, std::string_view separator) {
  std::vector<std::string> words;
  for (const double number : numbers) words.push_back(written(number));
  return join(words, separator);
}

std::array<double, 2> pitch_of(const SweepInfo& sweep) {
  return {sweep.geometry.pitch(Axis::x, kOption), sweep.geometry.pitch(Axis::y, kOption)};
}

std::string astra_text(const SweepInfo& sweep) { return poses_text(sweep.geometry, sweep.size); }

/// Returns the LEAP export: JSON whose keys are the arguments of set_modularbeam.
std::string leap_text(const SweepInfo& sweep) {
  std::string text = concat(
      "{\n  \"numAngles\": ", sweep.views, ",\n  \"numRows\": ", sweep.size.height,
      ",\n  \"numCols\": ", sweep.size.width, ",\n  \"pixelHeight\": ", written(pitch_of(sweep)[1]),
      ",\n  \"pixelWidth\": ", written(pitch_of(sweep)[0]));
  std::vector<double> numbers = pose_numbers(sweep.geometry, sweep.size);
  constexpr std::array kKeys = {"sourcePositions", "moduleCenters", "colVectors", "rowVectors"};
  for (std::size_t key = 0; key < kKeys.size(); ++key) {
    text += concat(",\n  \"", kKeys.at(key), "\": [");
    for (int view = 0; view < sweep.views; ++view) {
      const std::span vector = std::span(numbers).subspan((view * kPoseNumbers) + (3 * key), 3);
      // LEAP takes the steps as unit vectors.
      for (double& part : vector) part /= key < 2 ? 1 : pitch_of(sweep).at(key - 2);
      text += concat(view == 0 ? "" : ",", "\n    [", written(vector, ", "), ']');
    }
    text += "\n  ]";
  }
  return text + "\n}\n";
}

/// Returns one view's XML element for RTK. RTK recomputes the matrix from the other elements, and
/// rejects a file in which they disagree.
std::string rtk_projection(const Pose& pose, Axis sweep_axis) {
  // RTK's detector frame is right-handed and square, so a mirrored one has a negative distance.
  const Vector3 x = pose.axes[0].normalized();
  const Vector3 z = cross(x, pose.axes[1]).normalized();
  const std::array axes = {x, cross(z, x), z};
  const auto local = [&](Vector3 point) {
    return Vector3(dot(point, axes[0]), dot(point, axes[1]), dot(point, axes[2]));
  };
  const Vector3 source = local(pose.source);
  const Vector3 foot = local(pose.foot);
  const double distance = source[2] - foot[2];
  // RTK turns about Y, then X, then Z. The angle in the plane of the sweep takes the full circle.
  const double side = sweep_axis == Axis::y && z[2] < 0 ? -1 : 1;
  const double gantry = std::hypot(z[0], z[2]) < 1e-12 ? 0 : std::atan2(side * z[0], side * z[2]);
  const Vector3 unrolled(std::cos(gantry), 0, -std::sin(gantry));
  std::string text = "  <Projection>\n";
  const auto add = [&](const char* name, double value) {
    text += concat("    <", name, '>', written(value), "</", name, ">\n");
  };
  add("GantryAngle", gantry / radians(1));
  add("OutOfPlaneAngle", std::atan2(-z[1], side * std::hypot(z[0], z[2])) / radians(1));
  add("InPlaneAngle", std::atan2(dot(x, cross(z, unrolled)), dot(x, unrolled)) / radians(1));
  add("SourceToIsocenterDistance", source[2]);
  add("SourceToDetectorDistance", distance);
  add("SourceOffsetX", source[0]);
  add("SourceOffsetY", source[1]);
  add("ProjectionOffsetX", foot[0]);
  add("ProjectionOffsetY", foot[1]);
  // A point p, in the detector's axes, falls at s - foot - distance (p - s) / (p_z - s_z).
  text += "    <Matrix>\n";
  for (std::size_t row = 0; row < 3; ++row) {
    const Vector3 factors =
        row < 2 ? ((source[row] - foot[row]) * z) - (distance * axes.at(row)) : z;
    text += concat("      ", written(factors.parts, " "), ' ', written(-dot(factors, pose.source)),
                   '\n');
  }
  return text + "    </Matrix>\n  </Projection>\n";
}

std::string rtk_text(const SweepInfo& sweep) {
  const std::array pitch = pitch_of(sweep);
  const std::array foot = sweep.geometry.foot_px;
  std::string text =
      concat("<?xml version=\"1.0\"?>\n<!DOCTYPE RTKGEOMETRY>\n<!-- For images with spacing ",
             written(pitch, " "), " and origin ",
             written(std::array{-foot[0] * pitch[0], -foot[1] * pitch[1]}, " "),
             ", as a .mha output has. -->\n<RTKThreeDCircularGeometry version=\"3\">\n");
  for (int view = 0; view < sweep.views; ++view)
    text += rtk_projection(sweep.geometry.pose(view), sweep.geometry.sweep_axis);
  return text + "</RTKThreeDCircularGeometry>\n";
}

struct Export {
  std::string_view name;
  std::string_view extension;
  std::string (*text)(const SweepInfo&);
};

// The export formats, in the order of `Package`.
constexpr std::array kExports = {Export{"rtk", "xml", rtk_text}, Export{"astra", "txt", astra_text},
                                 Export{"leap", "json", leap_text}};

const Export& of(Package package) { return kExports.at(static_cast<std::size_t>(package)); }

}  // namespace

std::vector<Package> parse_packages(std::string_view text) {
  std::vector<Package> packages;
  for (const std::string_view item : comma_list(text)) {
    const Export& found = find_named(kExports, &Export::name, lower_case(trimmed(item)), "package");
    packages.push_back(static_cast<Package>(&found - kExports.data()));
  }
  std::ranges::sort(packages);
  packages.erase(std::ranges::unique(packages).begin(), packages.end());
  return packages;
}

Path geometry_path(Package package, const Path& output) {
  return concat(without_slash(output).string(), '.', of(package).name, '.', of(package).extension);
}

std::vector<GeometryFile> geometry_files(std::span<const Package> packages, const Path& output,
                                         const SweepInfo& sweep) {
  if (packages.empty()) return {};
  const Geometry& geometry = sweep.geometry;
  static_cast<void>(geometry.angles(kOption));
  if (!std::isfinite(geometry.distance(kOption))) {
    throw UsageError(kOption, " describes a cone beam, but geometry.source_to_detector_mm is inf");
  }
  geometry.require_poses(kOption);
  std::vector<GeometryFile> files;
  for (const Package package : packages)
    files.push_back({geometry_path(package, output), of(package).text(sweep)});
  return files;
}

}  // namespace tomoprep
