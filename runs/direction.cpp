#include "runs/direction.hpp"

#include <algorithm>

#include "analysis/direction.hpp"
#include "base/trace.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kAxisKey = "geometry.sweep_axis";
constexpr std::string_view kSignKey = "geometry.reverse_angles";

bool assumes_axis(const Arguments& settings) {
  return settings.has(kAxisKey) && settings.origin(kAxisKey) < Origin::images;
}

bool assumes_sign(const Arguments& settings) {
  if (!settings.has(kAnglesKey) || !settings.has(kSignKey)) return false;
  return settings.origin(kSignKey) == Origin::assumed ||
         (settings.origin(kSignKey) == Origin::fallback &&
          settings.origin(kAnglesKey) < Origin::images);
}

/// Whether the sweep's axis has a bearing on the result, or on the geometry in its report.
bool matters(const Configuration& config, const SweepInfo& sweep) {
  const auto follows_axis = [](const StageConfig& stage) {
    return stage.info->rank == Rank::field || stage.info->rank == Rank::ramp;
  };
  return sweep.domain != Domain::slices &&
         (!sweep.geometry.angles_deg.empty() || std::ranges::any_of(config.stages, follows_axis));
}

/// Whether all that is imaged lies above a fixed detector, so that its shadow moves against the
/// source.
bool shows_sign(const Geometry& geometry) {
  if (geometry.angles_deg.empty() || geometry.trajectory == Trajectory::circular) return false;
  const auto has_moved = [&](const Pose& pose) {
    return (pose.foot - geometry.free_poses.front().foot).length() > 1;
  };
  if (std::ranges::any_of(geometry.free_poses, has_moved)) return false;
  const auto [low, high] = std::ranges::minmax(geometry.angles_deg);
  return high > low && high - low < 90;
}

/// Free poses are never changed, so evidence against them is only reported.
void check_poses(const Geometry& geometry, ShadowMotion motion, const Warn& warn) {
  if (motion.axis != geometry.sweep_axis) {
    warn(
        "the shadows move across the sources' track in geometry.poses; check that each view has "
        "its column step before its row step");
  } else if (motion.is_forward && shows_sign(geometry)) {
    warn(
        "the shadows move with the sources in geometry.poses, where they should move against "
        "them; check the order of its views, and the sign of its steps");
  }
}

}  // namespace

bool assumes_direction(const Configuration& config) {
  return assumes_axis(config.settings) || assumes_sign(config.settings);
}

bool settle_direction(Configuration& config, const SweepInfo& sweep, const FrameSource& views,
                      const Warn& warn) {
  if (!matters(config, sweep)) return false;
  const trace::Range range("direction");
  const Geometry& geometry = sweep.geometry;
  const std::optional<ShadowMotion> motion = find_shadow_motion(
      views, {geometry.angles_deg, geometry.pixel_mm ? std::ranges::max(*geometry.pixel_mm) : 0,
              is_logarithmic(sweep.domain)});
  if (!motion) return false;
  if (!geometry.free_poses.empty()) {
    check_poses(geometry, *motion, warn);
    return false;
  }

  Arguments& settings = config.settings;
  const std::string axis = motion->axis == Axis::x ? "x" : "y";
  bool has_changed = motion->axis != geometry.sweep_axis;
  if (assumes_axis(settings)) {
    settings.set(kAxisKey, axis, Origin::images);
  } else if (has_changed) {
    warn(concat("the shadows move along ", axis, ", but geometry.sweep_axis is ",
                settings.text(kAxisKey),
                ", which is kept; if that is wrong, add --set geometry.sweep_axis=", axis));
    return false;
  }
  if (!shows_sign(geometry)) return has_changed;
  const bool reverses = settings.flag(kSignKey) != motion->is_forward;
  if (assumes_sign(settings)) {
    settings.set(kSignKey, reverses, Origin::images);
    has_changed = has_changed || motion->is_forward;
  } else if (motion->is_forward) {
    warn(concat(
        "the shadows move with the source, where they should move against it; the stated angles ",
        "are kept, but if their sign is wrong, add --set geometry.reverse_angles=",
        reverses ? "true" : "false"));
  }
  return has_changed;
}

}  // namespace tomoprep
