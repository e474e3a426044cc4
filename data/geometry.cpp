#include "data/geometry.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/parameters/settings.hpp"
#include "data/poses.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kTrajectory = "geometry.trajectory";
constexpr std::string_view kPitch = "geometry.pixel_mm";
constexpr std::string_view kDistance = "geometry.source_to_detector_mm";
constexpr std::string_view kPivot = "geometry.pivot_height_mm";
constexpr std::string_view kSweepAxis = "geometry.sweep_axis";
constexpr std::string_view kChestWall = "geometry.chest_wall";
constexpr std::string_view kFoot = "geometry.source_foot_px";

UsageError missing(std::string_view key, std::string_view user) {
  return UsageError{user,
                    " needs ",
                    key,
                    ": set that key",
                    key == kAnglesKey ? ", give the sweep's angles" : "",
                    " or name a scanner preset"};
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

/// The pose with the source at `angle_deg` and the detector turned by `turn_deg`.
Pose pose_on_trajectory(const Geometry& geometry, double angle_deg, double turn_deg) {
  constexpr double kParallelBeamMm = 1e9;
  const double height = geometry.pivot_height_mm;
  const double radius =
      std::min(geometry.distance("the source's position") - height, kParallelBeamMm);
  const std::size_t along = index(geometry.sweep_axis);
  const auto turned = [&](double degrees) {
    return (std::sin(radians(degrees)) * Vector3::unit(along)) +
           (std::cos(radians(degrees)) * Vector3::unit(2));
  };
  Pose pose{.source = radius * turned(angle_deg),
            .foot = {0, 0, -height},
            .axes = {Vector3::unit(0), Vector3::unit(1)},
            .normal = turned(turn_deg),
            .central_ray = turned(angle_deg),
            .path_mm = radius * radians(angle_deg)};
  pose.axes[along][along] = pose.normal[2];
  pose.axes[along][2] = -pose.normal[along];
  // A detector that circles turns about the pivot; one that tilts, about the foot.
  if (geometry.trajectory == Trajectory::circular) pose.foot = -height * pose.normal;
  if (geometry.trajectory == Trajectory::linear && radius < kParallelBeamMm) {
    pose.path_mm = radius * std::tan(radians(angle_deg));
    pose.central_ray = Vector3::unit(2);
    pose.source = (pose.path_mm * Vector3::unit(along)) + (radius * pose.central_ray);
  }
  return pose;
}

/// Mirrors or transposes a free pose with the image, so that X and Y stay along its x and y.
void follow_grid(const Remap& remap, Pose& pose) {
  const auto move = [&](Vector3& vector) {
    if (remap.step_x < 0) vector[0] = 0 - vector[0];
    if (remap.step_y < 0) vector[1] = 0 - vector[1];
    if (remap.transposes) std::swap(vector[0], vector[1]);
  };
  if (remap.step_x < 0) pose.axes[0] = -1 * pose.axes[0];
  if (remap.step_y < 0) pose.axes[1] = -1 * pose.axes[1];
  if (remap.transposes) std::ranges::reverse(pose.axes);
  std::ranges::for_each(pose.axes, move);
  for (Vector3* vector : {&pose.source, &pose.foot, &pose.normal, &pose.central_ray}) move(*vector);
}

Geometry resolve_poses(Arguments& settings, Size size, const Selection& views) {
  if (settings.is_path(kPosesKey)) {
    throw UsageError(kPosesKey, " names '", settings.text(kPosesKey),
                     "', but a pipeline reads no files; ",
                     "give its numbers as a list, or with each sweep");
  }
  for (const Parameter& parameter : settings.parameters()) {
    const std::string& key = parameter.name;
    // What a header or a guess gave would only mislead a reader of the report.
    if (is_replaced_by_poses(key) && settings.has(key) && settings.origin(key) <= Origin::file)
      settings.erase(key);
  }
  const std::vector<double>& all = settings.list(kPosesKey);
  const auto entries = views.entries_in(static_cast<int>(all.size() / kPoseNumbers));
  if (all.size() % kPoseNumbers != 0 || !entries) {
    throw DataError(kPosesKey, " has ", counted(all.size(), "number"), " but the input has ",
                    views.in_words(), "; give ", kPoseNumbers, " numbers for each view");
  }
  std::vector<double> taken;
  for (const int entry : *entries) {
    const auto own = std::span(all).subspan(entry * kPoseNumbers, kPoseNumbers);
    taken.insert(taken.end(), own.begin(), own.end());
  }
  Geometry geometry = geometry_of_poses(taken, size);
  geometry.pivot_height_mm = settings.number(kPivot);
  return geometry;
}

void check(const Geometry& geometry) {
  if (!geometry.detector_angles_deg.empty() && geometry.trajectory != Trajectory::arc) {
    throw UsageError(kTiltsKey, " tilts the detector of an arc only; remove it, or set ",
                     kTrajectory, "=arc");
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
  if (angles_deg.empty()) throw missing(kAnglesKey, user);
  return angles_deg;
}

void Geometry::require_poses(std::string_view user) const {
  if (!std::isfinite(distance(user)) || trajectory == Trajectory::circular || !free_poses.empty())
    return;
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
  return trajectory == Trajectory::circular || !free_poses.empty() ||
         (std::abs(measured_deg.value_or(angles_deg.at(view))) < 90 &&
          pose(view, measured_deg).source_over_foot()[2] > 0);
}

double Geometry::detector_turn_deg(int view) const {
  const auto& turns = trajectory == Trajectory::circular ? angles_deg : detector_angles_deg;
  return turns.empty() ? 0 : turns.at(view);
}

Vector3 Pose::local(Vector3 direction) const {
  // What rounding leaves of a zero stays out of reports.
  const auto along = [&](Vector3 axis) {
    const double part = dot(direction, axis);
    return std::abs(part) < 1e-14 * direction.length() ? 0 : part;
  };
  return {along(axes[0]), along(axes[1]), along(normal)};
}

Pose Geometry::pose(int view, std::optional<double> measured_deg) const {
  if (!free_poses.empty()) return free_poses.at(view);
  const double angle = measured_deg.value_or(angles_deg.empty() ? 0 : angles_deg.at(view));
  return pose_on_trajectory(*this, angle,
                            trajectory == Trajectory::circular ? angle : detector_turn_deg(view));
}

Pose Geometry::upright() const {
  if (free_poses.empty()) return pose_on_trajectory(*this, 0, 0);
  return free_poses[nearest_to_upright(angles_deg)];
}

double Geometry::height_of_pivot() const {
  return trajectory == Trajectory::circular && free_poses.empty() ? 0 : pivot_height_mm;
}

std::array<double, 2> Geometry::volume_foot_px() const {
  std::array foot = foot_px;
  for (std::size_t i = 0; i < 2 && !free_poses.empty(); ++i) {
    const Pose pose = upright();
    // To a billionth of a pixel, so that what rounding leaves of a zero stays out of headers.
    const double shift = dot(pose.foot.level(), pose.axes.at(i)) / pixel_mm.value().at(i);
    foot.at(i) = std::round((foot.at(i) - shift) * 1e9) / 1e9;
  }
  return foot;
}

void Geometry::follow(const Remap& remap) {
  const std::array origin = {remap.x0, remap.y0};
  const std::array step = {remap.step_x, remap.step_y};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    // A bin's centre is half way across its pixels.
    const double centre = origin[axis] + (std::max(step[axis] - 1, 0) / 2.0);
    foot_px[axis] = 0 + ((foot_px[axis] - centre) / step[axis]);
    if (pixel_mm) (*pixel_mm)[axis] *= std::abs(step[axis]);
  }
  const bool is_reversed = step[index(sweep_axis)] < 0;
  if (is_reversed) {
    for (double& angle : angles_deg) angle = 0 - angle;
    for (double& angle : detector_angles_deg) angle = 0 - angle;
  }
  for (Pose& pose : free_poses) follow_grid(remap, pose);
  if (remap.transposes) {
    std::ranges::reverse(foot_px);
    if (pixel_mm) std::ranges::reverse(*pixel_mm);
    sweep_axis = other(sweep_axis);
  }
}

bool is_replaced_by_poses(std::string_view key) {
  return key.starts_with("geometry.") && key != kPosesKey && key != kPivot;
}

std::string overruled_by_poses(const Arguments& settings, const Geometry& geometry) {
  if (geometry.free_poses.empty()) return {};
  std::vector<std::string> keys;
  for (const Parameter& parameter : settings.parameters()) {
    const std::string& key = parameter.name;
    if (is_replaced_by_poses(key) && settings.has(key) && settings.origin(key) == Origin::option)
      keys.push_back(key);
  }
  const double pitch = geometry.pitch(Axis::x, kPosesKey);
  if (settings.has(kPitch) && std::abs((settings.pair(kPitch)[0] / pitch) - 1) > 0.05) {
    return concat(kPosesKey, " has steps of ", static_cast<float>(pitch),
                  " mm, which are used, but ", kPitch, " is ", settings.pair(kPitch)[0],
                  "; check that the poses are in mm, and for this binning");
  }
  return keys.empty() ? "" : concat(join(keys), ": no effect, as ", kPosesKey, " takes its place");
}

Geometry resolve_geometry(Arguments& settings, Size size, const Selection& views) {
  settings.set(kPivot, 0.0, Origin::assumed);
  if (settings.has(kPosesKey)) return resolve_poses(settings, size, views);
  if (!settings.has(kSweepAxis)) settings.set(kSweepAxis, "x", Origin::assumed);

  Geometry geometry;
  geometry.trajectory = settings.choice<Trajectory>(kTrajectory);
  if (geometry.trajectory != Trajectory::arc && settings.has(kTiltsKey) &&
      settings.origin(kTiltsKey) < settings.origin(kTrajectory)) {
    settings.erase(kTiltsKey);  // The tilts belong to the arc that was overridden.
  }
  if (settings.has(kPitch)) geometry.pixel_mm = settings.pair(kPitch);
  if (settings.has(kDistance)) geometry.source_to_detector_mm = settings.number(kDistance);
  geometry.pivot_height_mm = settings.number(kPivot);
  geometry.sweep_axis = settings.choice<Axis>(kSweepAxis);
  geometry.foot_px = resolve_foot(settings, size);
  geometry.angles_deg = resolve_angles(settings, kAnglesKey, views);
  geometry.detector_angles_deg = resolve_angles(settings, kTiltsKey, views);
  check(geometry);
  return geometry;
}

Arguments describe(const Geometry& geometry, Size size) {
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
  if (!geometry.angles_deg.empty()) set(kAnglesKey, geometry.angles_deg);
  if (!geometry.detector_angles_deg.empty()) set(kTiltsKey, geometry.detector_angles_deg);
  if (!geometry.free_poses.empty()) set(kPosesKey, pose_numbers(geometry, size));
  return settings;
}

}  // namespace tomoprep
