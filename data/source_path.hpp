#pragma once

// The smooth path that measured sources scatter about.

#include <array>
#include <span>

namespace tomoprep {

using Point2 = std::array<double, 2>;

struct Line2 {
  Point2 point;
  double angle = 0;  ///< From the first axis towards the second, within a quarter turn.
};

/// The line with the least sum of squared distances to the points.
Line2 best_line(std::span<const Point2> points);

/// A circle or a line, in the plane of the sweep axis and Z.
struct SourcePath {
  Line2 line;
  Point2 centre{};
  double radius = 0;  ///< 0 for the line.

  [[nodiscard]] bool is_circle() const { return radius > 0; }
  /// The angle from Z of the path's normal at a source, within half a turn of `near`.
  [[nodiscard]] double normal_angle(Point2 source, double near) const;
  /// How far along the path a source with that normal is.
  [[nodiscard]] double place(Point2 source, double normal_angle) const;
};

/// Takes the circle if it bends towards the detector and fits clearly better than the line.
SourcePath fit_source_path(std::span<const Point2> sources);

}  // namespace tomoprep
