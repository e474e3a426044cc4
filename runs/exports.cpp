#include "runs/exports.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/named.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kOption = "--export-geometry";

using Vector = std::array<double, 3>;

/// One view's source and detector, in the coordinates that all exports share: mm from the pivot, X
/// and Y along the image's x and y at angle 0, and Z towards the source. The detector's own axes
/// are these rotated by `turn_deg` in the plane of the sweep, from Z towards increasing pixel
/// index.
class Placement {
 public:
  Placement(const Geometry& geometry, int view)
      : axis(index(geometry.sweep_axis)), pose(geometry.pose(view)) {
    const bool is_circular = geometry.trajectory == Trajectory::circular;
    turn_deg = geometry.detector_turn_deg(view);
    // A detector that circles turns about the pivot; one that tilts, about the foot.
    const double lag = is_circular ? 0 : radians(turn_deg);
    foot[axis] = geometry.pivot_height_mm * std::sin(lag);
    foot[2] = -geometry.pivot_height_mm * std::cos(lag);
  }

  /// The source's position from the pivot, in the detector's axes.
  [[nodiscard]] Vector source() const {
    Vector at = foot;
    at[axis] += pose.source_u;
    at[2] += pose.source_z;
    return at;
  }

  /// Rotates a vector from the detector's axes to the shared ones.
  [[nodiscard]] Vector placed(Vector own) const {
    const double cosine = std::cos(radians(turn_deg));
    const double sine = std::sin(radians(turn_deg));
    const double u = own[axis];
    own[axis] = (u * cosine) + (own[2] * sine);
    own[2] = (own[2] * cosine) - (u * sine);
    return own;
  }

  std::size_t axis;
  Pose pose;
  double turn_deg = 0;
  Vector foot{};  ///< The source's foot from the pivot, in the detector's axes.
};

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

/// Returns the source, the detector's centre, and the vectors to the next column and the next row,
/// whose lengths are `steps`.
std::array<Vector, 4> vectors(const SweepInfo& sweep, int view, std::array<double, 2> steps) {
  const Placement at(sweep.geometry, view);
  Vector centre = at.foot;
  for (const Axis axis : {Axis::x, Axis::y}) {
    const std::size_t i = index(axis);
    centre[i] +=
        (((sweep.size.along(axis) - 1) / 2.0) - sweep.geometry.foot_px[i]) * pitch_of(sweep)[i];
  }
  return {at.placed(at.source()), at.placed(centre), at.placed({steps[0], 0, 0}),
          at.placed({0, steps[1], 0})};
}

std::string astra_text(const SweepInfo& sweep) {
  std::string text =
      concat("# ASTRA cone_vec, in mm: source, detector centre, column step, row step\n# rows ",
             sweep.size.height, ", columns ", sweep.size.width, '\n');
  for (int view = 0; view < sweep.views; ++view) {
    std::vector<std::string> parts;
    for (const Vector& vector : vectors(sweep, view, pitch_of(sweep)))
      parts.push_back(written(vector, " "));
    text += join(parts, " ") + '\n';
  }
  return text;
}

/// Returns the LEAP export: JSON whose keys are the arguments of set_modularbeam.
std::string leap_text(const SweepInfo& sweep) {
  std::string text = concat(
      "{\n  \"numAngles\": ", sweep.views, ",\n  \"numRows\": ", sweep.size.height,
      ",\n  \"numCols\": ", sweep.size.width, ",\n  \"pixelHeight\": ", written(pitch_of(sweep)[1]),
      ",\n  \"pixelWidth\": ", written(pitch_of(sweep)[0]));
  constexpr std::array kKeys = {"sourcePositions", "moduleCenters", "colVectors", "rowVectors"};
  for (std::size_t key = 0; key < kKeys.size(); ++key) {
    text += concat(",\n  \"", kKeys.at(key), "\": [");
    for (int view = 0; view < sweep.views; ++view) {
      text += concat(view == 0 ? "" : ",", "\n    [",
                     written(vectors(sweep, view, {1, 1}).at(key), ", "), ']');
    }
    text += "\n  ]";
  }
  return text + "\n}\n";
}

/// Returns one view's XML element for RTK. RTK recomputes the matrix from the other elements, and
/// rejects a file in which they disagree.
std::string rtk_projection(const Placement& at) {
  const Vector source = at.source();
  const double distance = at.pose.source_z;
  std::string text = "  <Projection>\n";
  const auto add = [&](const char* name, double value) {
    text += concat("    <", name, '>', written(value), "</", name, ">\n");
  };
  add("GantryAngle", at.axis == 0 ? at.turn_deg : 0);
  add("OutOfPlaneAngle", at.axis == 1 ? -at.turn_deg : 0);
  add("InPlaneAngle", 0);
  add("SourceToIsocenterDistance", source[2]);
  add("SourceToDetectorDistance", distance);
  add("SourceOffsetX", source[0]);
  add("SourceOffsetY", source[1]);
  add("ProjectionOffsetX", at.foot[0]);
  add("ProjectionOffsetY", at.foot[1]);

  // A point p, in the detector's axes, falls at s - foot - distance (p - s) / (p_z - s_z).
  text += "    <Matrix>\n";
  for (std::size_t row = 0; row < 3; ++row) {
    Vector factors = {0, 0, 1};
    if (row < 2) {
      factors[2] = source[row] - at.foot[row];
      factors[row] = -distance;
    }
    const double constant =
        -((factors[0] * source[0]) + (factors[1] * source[1]) + (factors[2] * source[2]));
    text += concat("      ", written(at.placed(factors), " "), ' ', written(constant), '\n');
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
  for (int view = 0; view < sweep.views; ++view) text += rtk_projection({sweep.geometry, view});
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
