#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/vector3.hpp"
#include "data/frame.hpp"
#include "data/parameters/arguments.hpp"
#include "data/remap.hpp"

namespace tomoprep {

/// The settings that have a value for each view.
inline constexpr std::string_view kAnglesKey = "geometry.angles_deg";
inline constexpr std::string_view kTiltsKey = "geometry.detector_angles_deg";
inline constexpr std::string_view kPosesKey = "geometry.poses";

enum class Trajectory : std::uint8_t { arc, linear, circular };

constexpr double radians(double degrees) { return degrees * (std::numbers::pi / 180); }

/// One view's source and detector, in the frame that the exports share: mm from the pivot, with X
/// and Y along the image's x and y at angle 0, and Z towards the source.
struct Pose {
  Vector3 source;
  Vector3 foot;                 ///< Where the pixel Geometry::foot_px is.
  std::array<Vector3, 2> axes;  ///< The steps to the next column and row, over the pitch.
  Vector3 normal;               ///< The detector's, towards the source's side.
  Vector3 central_ray;          ///< A unit vector, towards the source.
  double path_mm = 0;           ///< How far along its path the source is.

  /// A direction in the detector's own axes: along x, along y, and up.
  [[nodiscard]] Vector3 local(Vector3 direction) const;
  [[nodiscard]] Vector3 source_over_foot() const { return local(source - foot); }
};

/// Where the source and the pixels are. docs/geometry.md has the conventions.
///
/// Whatever needs a view's geometry takes it from pose(). The trajectories only generate poses;
/// with free poses it is the other way round, and the other members describe them as well as they
/// can.
struct Geometry {
  Trajectory trajectory = Trajectory::arc;
  std::optional<std::array<double, 2>> pixel_mm;
  std::optional<double> source_to_detector_mm;
  double pivot_height_mm = 0;
  Axis sweep_axis = Axis::x;
  std::array<double, 2> foot_px{};
  std::vector<double> angles_deg;           ///< One per view, or none.
  std::vector<double> detector_angles_deg;  ///< One per view, or none.
  std::vector<Pose> free_poses;             ///< One per view, or none.
  double sweep_skew_deg = 0;  ///< How far the free poses' sources run off the sweep axis.

  // Each of these throws a UsageError that names the missing key and `user`, who needs it.
  [[nodiscard]] double pitch(Axis axis, std::string_view user) const;
  [[nodiscard]] double distance(std::string_view user) const;
  [[nodiscard]] const std::vector<double>& angles(std::string_view user) const;
  /// Also throws where a view's source is not above the detector.
  void require_poses(std::string_view user) const;

  /// Whether pose() has all it needs, and the beam is not parallel.
  [[nodiscard]] bool has_poses() const;
  /// A measured angle takes the place of the view's own, unless the poses are free. The source of a
  /// parallel beam is put 1000 km away.
  [[nodiscard]] Pose pose(int view, std::optional<double> measured_deg = {}) const;
  /// The pose at angle 0, whose pixels the voxels of a volume lie straight above.
  [[nodiscard]] Pose upright() const;
  /// The height of the pivot on the scale of a volume's slices.
  [[nodiscard]] double height_of_pivot() const;
  /// The voxel at X = Y = 0. It is the foot, unless free poses have their origin elsewhere.
  [[nodiscard]] std::array<double, 2> volume_foot_px() const;
  /// How far the detector has turned: with the source, by its own angle, or not at all.
  [[nodiscard]] double detector_turn_deg(int view) const;
  /// Whether the view's source is above the detector.
  [[nodiscard]] bool is_possible(int view, std::optional<double> measured_deg = {}) const;

  /// Follows a change of the pixel grid. The frame of the poses is mirrored with the image.
  void follow(const Remap& remap);
};

/// Whether `geometry.poses` takes the place of this key.
bool is_replaced_by_poses(std::string_view key);
/// A warning if free poses overrule an option among `settings`, or contradict its pitch. Else
/// empty.
std::string overruled_by_poses(const Arguments& settings, const Geometry& geometry);

/// The geometry that `settings` describe for a stack. Each guess is added to them as assumed.
Geometry resolve_geometry(Arguments& settings, Size size, const Selection& views);

/// The settings from which resolve_geometry() gives `geometry` back, for frames of `size`.
Arguments describe(const Geometry& geometry, Size size);

}  // namespace tomoprep
