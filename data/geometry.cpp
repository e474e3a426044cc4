#include "data/geometry.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/parameters/settings.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kTrajectory = "geometry.trajectory";
constexpr std::string_view kPitch = "geometry.pixel_mm";
constexpr std::string_view kDistance = "geometry.source_to_detector_mm";
constexpr std::string_view kPivot = "geometry.pivot_height_mm";
constexpr std::string_view kSweepAxis = "geometry.sweep_axis";
constexpr std::string_view kChestWall = "geometry.chest_wall";
constexpr std::string_view kFoot = "geometry.source_foot_px";
constexpr std::string_view kAngles = "geometry.angles_deg";
constexpr std::string_view kTilts = "geometry.detector_angles_deg";

UsageError missing(std::string_view key, std::string_view user) {
  return UsageError{user,
                    " needs ",
                    key,
                    ": give it in the configuration, with --set ",
                    key,
                    "=VALUE",
                    key == kAngles ? ", with --angles FILE" : "",
                    " or through --scanner"};
}

/// Places the source's foot. If both chest_wall and source_foot_px are set, the one whose origin
/// has the higher precedence wins.
std::array<double, 2> resolve_foot(Arguments& settings, Size size) {
  if (settings.has(kChestWall) && settings.has(kFoot)) {
    if (settings.origin(kChestWall) == settings.origin(kFoot)) {
      throw UsageError(kChestWall, " and ", kFoot, " both place the source's foot; give one");
    }
    settings.erase(settings.origin(kChestWall) < settings.origin(kFoot) ? kChestWall : kFoot);
  }
  std::array foot = {(size.width - 1) / 2.0, (size.height - 1) / 2.0};
  if (!settings.has(kChestWall)) {
    // A foot that an earlier run assumed has followed its crops and flips, so it beats a new guess.
    if (!settings.has(kFoot)) settings.set(kFoot, std::vector{foot[0], foot[1]}, Origin::assumed);
    return settings.pair(kFoot);
  }
  const std::string& edge = settings.text(kChestWall);
  const std::size_t axis = edge == "left" || edge == "right" ? 0 : 1;
  foot[axis] = edge == "left" || edge == "top" ? 0 : 2 * foot[axis];
  return foot;
}

/// Adds whole turns, so that no step from one view to the next is over half a turn.
void unwrap(std::vector<double>& angles) {
  for (std::size_t i = 1; i < angles.size(); ++i) {
    const double step = angles[i] - angles[i - 1];
    if (std::abs(step) > 180) angles[i] -= 360 * std::round(step / 360);
  }
}

/// Wraps the angles to within 180 degrees of 0, if that puts the source above a fixed detector in
/// every view. Otherwise they belong to a scan whose trajectory has not been set: it leaves them
/// alone and returns false.
bool wrap_about_upright(std::vector<double>& angles) {
  const auto wrapped = [](double angle) { return 0 + std::remainder(angle, 360); };
  if (!std::ranges::all_of(angles, [&](double angle) { return std::abs(wrapped(angle)) < 90; }))
    return false;
  std::ranges::transform(angles, angles.begin(), wrapped);
  return true;
}

std::vector<double> resolve_angles(Arguments settings, std::string_view key,
                                   const Selection& views) {
  if (!settings.has(key)) return {};
  std::vector<double> angles = settings.per_view(key, views);
  const bool is_fixed = settings.choice<Trajectory>(kTrajectory) != Trajectory::circular;
  if (const auto* spacing = std::get_if<Spacing>(&settings.value(key))) {
    // From 340 to 20 is the short way over a fixed detector, but from 0 to 359 is a turn.
    std::vector ends = {spacing->first, spacing->last};
    if (is_fixed && ends[0] * ends[1] > 0 && wrap_about_upright(ends)) {
      settings.set(key, Spacing{ends[0], ends[1], spacing->views}, settings.origin(key));
      angles = settings.per_view(key, views);
    }
  } else if (!is_fixed || !wrap_about_upright(angles)) {
    unwrap(angles);
  }
  if (settings.flag("geometry.reverse_angles")) {
    for (double& angle : angles) angle = 0 - angle;  // Unlike -angle, never a negative zero.
  }
  return angles;
}

void check(const Geometry& geometry) {
  if (!geometry.detector_angles_deg.empty() && geometry.trajectory != Trajectory::arc) {
    throw UsageError(kTilts, " tilts the detector of an arc only; remove it, or set ", kTrajectory,
                     "=arc");
  }
  if (geometry.source_to_detector_mm.value_or(INFINITY) <= geometry.pivot_height_mm) {
    throw UsageError(kPivot, " must be less than ", kDistance);
  }
}

}  // namespace

double Geometry::pitch(Axis axis, std::string_view user) const {
  if (!pixel_mm) throw missing(kPitch, user);
  return (*pixel_mm)[index(axis)];
}

double Geometry::distance(std::string_view user) const {
  if (!source_to_detector_mm) throw missing(kDistance, user);
  return *source_to_detector_mm;
}

const std::vector<double>& Geometry::angles(std::string_view user) const {
  if (angles_deg.empty()) throw missing(kAngles, user);
  return angles_deg;
}

void Geometry::require_poses(std::string_view user) const {
  if (!std::isfinite(distance(user)) || trajectory == Trajectory::circular) return;
  for (int view = 0; view < std::ssize(angles(user)); ++view) {
    if (!is_possible(view)) {
      throw UsageError(user, ": at ", angles_deg[view], " degrees the source is not above a fixed ",
                       "detector; if the detector turns with it, set ", kTrajectory, "=circular");
    }
  }
}

bool Geometry::has_poses() const {
  return std::isfinite(source_to_detector_mm.value_or(INFINITY)) &&
         (trajectory == Trajectory::circular || !angles_deg.empty());
}

bool Geometry::is_possible(int view, std::optional<double> measured_deg) const {
  return trajectory == Trajectory::circular ||
         (std::abs(measured_deg.value_or(angles_deg.at(view))) < 90 &&
          pose(view, measured_deg).source_z > 0);
}

double Geometry::detector_turn_deg(int view) const {
  const auto& turns = trajectory == Trajectory::circular ? angles_deg : detector_angles_deg;
  return turns.empty() ? 0 : turns.at(view);
}

Pose Geometry::pose(int view, std::optional<double> measured_deg) const {
  const double height = distance("the source's position");
  if (trajectory == Trajectory::circular) return {0, height, 0};
  const double radius = height - pivot_height_mm;
  const double angle = radians(measured_deg.value_or(angles_deg.at(view)));
  if (trajectory == Trajectory::linear) return {radius * std::tan(angle), height, 0};
  const double u = radius * std::sin(angle);
  const double z = pivot_height_mm + (radius * std::cos(angle));
  const double tilt = radians(detector_turn_deg(view));
  return {(u * std::cos(tilt)) - (z * std::sin(tilt)), (u * std::sin(tilt)) + (z * std::cos(tilt)),
          angle - tilt};
}

Geometry resolve_geometry(Arguments& settings, Size size, const Selection& views) {
  if (!settings.has(kSweepAxis)) settings.set(kSweepAxis, "x", Origin::assumed);
  settings.set(kPivot, 0.0, Origin::assumed);

  Geometry geometry;
  geometry.trajectory = settings.choice<Trajectory>(kTrajectory);
  if (geometry.trajectory != Trajectory::arc && settings.has(kTilts) &&
      settings.origin(kTilts) < settings.origin(kTrajectory)) {
    settings.erase(kTilts);  // The tilts belong to the arc that was overridden.
  }
  if (settings.has(kPitch)) geometry.pixel_mm = settings.pair(kPitch);
  if (settings.has(kDistance)) geometry.source_to_detector_mm = settings.number(kDistance);
  geometry.pivot_height_mm = settings.number(kPivot);
  geometry.sweep_axis = settings.choice<Axis>(kSweepAxis);
  geometry.foot_px = resolve_foot(settings, size);
  geometry.angles_deg = resolve_angles(settings, kAngles, views);
  geometry.detector_angles_deg = resolve_angles(settings, kTilts, views);
  check(geometry);
  return geometry;
}

Arguments describe(const Geometry& geometry) {
  Arguments settings = default_settings();
  const auto set = [&](std::string_view key, Value value) {
    settings.set(key, std::move(value), Origin::configuration);
  };
  const auto choose = [&](std::string_view key, auto choice) {
    set(key, settings.parameter(key).choices.at(static_cast<std::size_t>(choice)));
  };
  choose(kTrajectory, geometry.trajectory);
  choose(kSweepAxis, geometry.sweep_axis);
  if (const auto& pitch = geometry.pixel_mm) set(kPitch, std::vector{(*pitch)[0], (*pitch)[1]});
  if (geometry.source_to_detector_mm) set(kDistance, *geometry.source_to_detector_mm);
  set(kPivot, geometry.pivot_height_mm);
  set(kFoot, std::vector{geometry.foot_px[0], geometry.foot_px[1]});
  if (!geometry.angles_deg.empty()) set(kAngles, geometry.angles_deg);
  if (!geometry.detector_angles_deg.empty()) set(kTilts, geometry.detector_angles_deg);
  return settings;
}

}  // namespace tomoprep
