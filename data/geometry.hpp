#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string_view>
#include <vector>

#include "data/frame.hpp"
#include "data/parameters/arguments.hpp"

namespace tomoprep {

enum class Trajectory : std::uint8_t { arc, linear, circular };

constexpr double radians(double degrees) { return degrees * (std::numbers::pi / 180); }

/// One view's source in the detector's frame: u runs along the sweep axis from the foot, and z is
/// the height above the detector, both in mm.
struct Pose {
  double source_u = 0;
  double source_z = 0;
  double ray_angle = 0;  ///< The central ray's angle to the detector's normal, in radians.
};

/// Where the source and the pixels are. docs/geometry.md has the conventions.
struct Geometry {
  Trajectory trajectory = Trajectory::arc;
  std::optional<std::array<double, 2>> pixel_mm;
  std::optional<double> source_to_detector_mm;
  double pivot_height_mm = 0;
  Axis sweep_axis = Axis::x;
  std::array<double, 2> foot_px{};
  std::vector<double> angles_deg;           ///< One per view, or none.
  std::vector<double> detector_angles_deg;  ///< One per view, or none.

  // pitch(), distance() and angles() return a value that `user`, such as a stage, needs. If it is
  // missing, they throw a UsageError that names its key and `user`.
  [[nodiscard]] double pitch(Axis axis, std::string_view user) const;
  [[nodiscard]] double distance(std::string_view user) const;
  [[nodiscard]] const std::vector<double>& angles(std::string_view user) const;
  /// Throws UsageError, naming `user`, if the poses need a key that is missing, or if a view's
  /// source is not above the detector.
  void require_poses(std::string_view user) const;

  /// Whether pose() has all it needs, and the beam is not parallel.
  [[nodiscard]] bool has_poses() const;
  /// The source's pose in a view. `measured_deg`, if given, replaces the view's own angle.
  [[nodiscard]] Pose pose(int view, std::optional<double> measured_deg = {}) const;
  /// How far the detector has turned: with the source, by its own angle, or not at all.
  [[nodiscard]] double detector_turn_deg(int view) const;
  /// Whether the source is above the detector.
  [[nodiscard]] bool is_possible(int view, std::optional<double> measured_deg = {}) const;
};

/// The geometry that `settings` describe for a stack. Each value that it has to guess is added to
/// `settings` with Origin::assumed.
Geometry resolve_geometry(Arguments& settings, Size size, const Selection& views);

/// The settings from which resolve_geometry gives `geometry` back.
Arguments describe(const Geometry& geometry);

}  // namespace tomoprep
