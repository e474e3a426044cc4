#pragma once

// Which rays a circular scan measures twice.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "stages/api/frame_state.hpp"

namespace tomoprep::stages {

/// The part of the circle that a scan covers, in degrees.
struct Coverage {
  explicit Coverage(const std::vector<double>& angles) {
    const auto [low, high] = std::ranges::minmax(angles);
    first = low;
    range = high - low;
    step = range / static_cast<double>(std::max<std::size_t>(angles.size() - 1, 1));
    const bool is_in_order =
        std::ranges::is_sorted(angles) || std::ranges::is_sorted(angles, std::greater());
    if (is_in_order && range <= 360) return;
    // An interlaced scan goes round several times, and begins after the widest gap between views.
    std::vector<double> places(angles.size());
    std::ranges::transform(angles, places.begin(), [&](double angle) { return into(angle); });
    std::ranges::sort(places);
    double widest = 360 - places.back();
    step = 0;
    for (std::size_t i = 1; i < places.size(); ++i) {
      const double gap = places[i] - places[i - 1];
      step = std::max(step, std::min(gap, widest));
      if (gap > widest) first = low + places[i];
      widest = std::max(widest, gap);
    }
    range = 360 - widest;
  }

  /// The degrees from the scan's start to the view at `angle`.
  [[nodiscard]] double into(double angle) const {
    constexpr double kRounding = 1e-9;
    return std::max(0.0, angle - first - (360 * std::floor((angle - first + kRounding) / 360)));
  }

  /// Whether the scan closes the circle. A small gap is allowed, as measured angles jitter and a
  /// view may be missing.
  [[nodiscard]] bool is_full_turn() const { return 360 - range <= std::max(1.25 * step, 3.0); }

  double first = 0;
  double range = 0;
  double step = 0;  ///< The mean step between views, or the widest in an interlaced scan.
};

/// The rays through the pixels of a line along the sweep axis.
struct Fan {
  Fan(const FrameState& state, std::string_view user)
      : length(state.size.along(state.geometry.sweep_axis)),
        foot(state.geometry.foot_px[index(state.geometry.sweep_axis)]) {
    const double distance = state.geometry.distance(user);
    if (std::isfinite(distance))
      slope = state.geometry.pitch(state.geometry.sweep_axis, user) / distance;
  }

  /// A ray's angle to the central one, in radians.
  [[nodiscard]] double gamma(int pixel) const { return std::atan((pixel - foot) * slope); }
  /// The least range, in degrees, over which a short scan measures every ray.
  [[nodiscard]] double least_range() const {
    return 180 + (2 * std::max(-gamma(0), gamma(length - 1)) / radians(1));
  }
  /// The distance in pixels from the foot to the line's nearer end. Only rays within that distance
  /// of the foot are measured twice.
  [[nodiscard]] double overlap() const { return std::min(foot, length - 1 - foot); }
  /// The number of pixels at the farther end whose rays a full turn measures only once.
  [[nodiscard]] double excess() const { return length - 1 - (2 * overlap()); }

  int length;
  double foot;
  double slope = 0;  ///< The pitch over the distance. 0 for a parallel beam.
};

/// Adds a warning for a scan that measures some rays more often than others, unless a stage has
/// weighted them.
inline void advise_on_redundancy(const FrameState& state, Builder& builder) {
  const Geometry& geometry = state.geometry;
  if (state.counts_rays_once || geometry.trajectory != Trajectory::circular ||
      !geometry.source_to_detector_mm ||
      (std::isfinite(*geometry.source_to_detector_mm) && !geometry.pixel_mm))
    return;
  builder.advise([fan = Fan(state, "ramp"),
                  makes_slices = state.makes_slices](const SweepInfo& sweep) -> std::string {
    if (sweep.geometry.angles_deg.size() < 2) return {};
    const Coverage scan(sweep.geometry.angles_deg);
    const bool is_uneven =
        scan.is_full_turn() ? fan.overlap() > 0 && fan.excess() > 0.1 * fan.length
                            : scan.range >= fan.least_range() && scan.range > 180 + (2 * scan.step);
    if (!is_uneven && makes_slices && scan.is_full_turn())
      return "a full turn measures each ray twice, so the slices read twice the attenuation; add "
             "the stage `parker` before ramp";
    if (!is_uneven) return {};
    return concat(
        "a circular scan over ", scan.range, " degrees",
        scan.is_full_turn() ? " with an offset detector" : "",
        " measures some rays twice and others once; unless the input is weighted already, "
        "add the stage `parker` before ramp");
  });
}

}  // namespace tomoprep::stages
