#include "data/poses.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>
#include <utility>

#include "base/error.hpp"
#include "data/source_path.hpp"

namespace tomoprep {
namespace {

/// Fills in the pitch and the poses. Each pose's foot is the detector's centre for now.
void read_poses(std::span<const double> numbers, Geometry& geometry) {
  const std::size_t views = numbers.size() / kPoseNumbers;
  const auto part = [&](std::size_t view, std::size_t which) {
    const auto three = numbers.subspan((view * kPoseNumbers) + (3 * which));
    return Vector3(three[0], three[1], three[2]);
  };
  std::array<double, 2> pitch{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    double sum = 0;
    for (std::size_t view = 0; view < views; ++view) sum += part(view, 2 + axis).length();
    // To twelve digits, so that steps of 0.085 mm at any angle give just that.
    const double unit = std::pow(10, 11 - std::floor(std::log10(sum / views)));
    pitch[axis] = std::round(sum / views * unit) / unit;
  }
  geometry.pixel_mm = pitch;
  for (std::size_t view = 0; view < views; ++view) {
    Pose& pose = geometry.free_poses.emplace_back();
    pose.source = part(view, 0);
    pose.foot = part(view, 1);
    pose.axes = {(1 / pitch[0]) * part(view, 2), (1 / pitch[1]) * part(view, 3)};
    // A calibration may leave a little skew and change of pitch, which the slices then follow.
    constexpr double kSlack = 0.02;
    const auto is_unit = [](Vector3 axis) { return std::abs(axis.length() - 1) < kSlack; };
    if (!std::ranges::all_of(pose.axes, is_unit) ||
        !(std::abs(dot(pose.axes[0], pose.axes[1])) < kSlack)) {
      throw DataError(kPosesKey, ": the steps of view ", view,
                      " are not square, or not as long as ",
                      "the others'; a view is the source, the detector's centre, the step to the ",
                      "next column and the step to the next row, in mm");
    }
    pose.normal = cross(pose.axes[0], pose.axes[1]).normalized();
    const double height = dot(pose.source - pose.foot, pose.normal);
    if (!(std::abs(height) > std::ranges::max(pitch)))
      throw DataError(kPosesKey, ": the source of view ", view, " lies in its detector's plane");
    if (height < 0) pose.normal = -1 * pose.normal;
  }
}

/// Finds the sweep axis from the sources' best line, seen from above. Returns that axis's
/// direction.
Vector3 find_sweep_axis(const Pose& upright, Geometry& geometry) {
  const std::array image = {upright.axes[0].level().normalized(),
                            upright.axes[1].level().normalized()};
  std::vector<Point2> sources;
  sources.reserve(geometry.free_poses.size());
  for (const Pose& pose : geometry.free_poses)
    sources.push_back({dot(pose.source, image[0]), dot(pose.source, image[1])});
  const double from_x = std::abs(best_line(sources).angle) / radians(1);
  geometry.sweep_axis = from_x <= 45 ? Axis::x : Axis::y;
  geometry.sweep_skew_deg = std::min(from_x, 90 - from_x);
  return image[index(geometry.sweep_axis)];
}

/// Gives each pose its central ray and its place on the path, and the geometry its angles.
void follow_path(Vector3 along, Geometry& geometry) {
  std::vector<Pose>& poses = geometry.free_poses;
  std::vector<Point2> sources;
  sources.reserve(poses.size());
  for (const Pose& pose : poses) sources.push_back({dot(pose.source, along), pose.source[2]});
  const SourcePath path = fit_source_path(sources);
  bool turns = poses.size() > 1;
  double before = 0;
  for (std::size_t view = 0; view < poses.size(); ++view) {
    Pose& pose = poses[view];
    const double ray = before = path.normal_angle(sources[view], before);
    pose.central_ray = (std::sin(ray) * along) + (std::cos(ray) * Vector3::unit(2));
    pose.path_mm = path.place(sources[view], ray);
    // On a straight track, a view's angle is that of its source as seen from the pivot's level.
    const double rise = pose.source[2] - std::max(0.0, pose.foot[2]);
    const double seen = std::atan2(dot(pose.source - pose.foot, along),
                                   rise > 0 ? rise : pose.source_over_foot()[2]);
    geometry.angles_deg.push_back((path.is_circle() ? ray : seen) / radians(1));
    turns = turns && dot(pose.central_ray, pose.normal) > std::cos(radians(1));
  }
  const auto [low, high] = std::ranges::minmax(geometry.angles_deg);
  geometry.trajectory = Trajectory::linear;
  if (path.is_circle())
    geometry.trajectory = turns && high - low > 4 ? Trajectory::circular : Trajectory::arc;
}

}  // namespace

Geometry geometry_of_poses(std::span<const double> numbers, Size size) {
  if (!std::ranges::all_of(numbers, [](double number) { return std::abs(number) < 1e9; }))
    throw DataError(kPosesKey, " has a number that is no length in mm");
  Geometry geometry;
  read_poses(numbers, geometry);
  std::vector<Pose>& poses = geometry.free_poses;
  const auto rise = [](const Pose& pose) { return pose.normal[2]; };
  const Pose flattest = std::ranges::max(poses, {}, rise);
  if (rise(flattest) < 0.1) {
    throw DataError(kPosesKey,
                    ": no view has its source above its detector; Z must point from the ",
                    "detector towards the source at angle 0");
  }
  follow_path(find_sweep_axis(flattest, geometry), geometry);

  // The foot lies under the upright view's source.
  const Vector3 over = geometry.upright().source_over_foot();
  geometry.source_to_detector_mm = over[2];
  if (constexpr double kLeastDistanceMm = 5; over[2] < kLeastDistanceMm) {
    throw DataError(kPosesKey, " puts the source ", static_cast<float>(over[2]),
                    " mm from the detector; its lengths must be in mm, not in metres");
  }
  for (const Axis axis : {Axis::x, Axis::y}) {
    const std::size_t i = index(axis);
    geometry.foot_px[i] = ((size.along(axis) - 1) / 2.0) + (over[i] / geometry.pitch(axis, ""));
    for (Pose& pose : poses) pose.foot = pose.foot + (over[i] * pose.axes[i]);
  }
  return geometry;
}

std::vector<double> pose_numbers(const Geometry& geometry, Size size) {
  constexpr std::string_view kUser = "a list of poses";
  std::vector<double> numbers;
  for (int view = 0; view < std::ssize(geometry.angles(kUser)); ++view) {
    const Pose pose = geometry.pose(view);
    std::array vectors = {pose.source, pose.foot, pose.axes[0], pose.axes[1]};
    for (const Axis axis : {Axis::x, Axis::y}) {
      Vector3& step = vectors.at(2 + index(axis));
      step = geometry.pitch(axis, kUser) * step;
      vectors[1] =
          vectors[1] + ((((size.along(axis) - 1) / 2.0) - geometry.foot_px[index(axis)]) * step);
    }
    for (const Vector3& vector : vectors) {
      for (const double number : vector.parts) numbers.push_back(number + 0.0);  // Never -0.
    }
  }
  return numbers;
}

std::string poses_text(const Geometry& geometry, Size size) {
  std::string text =
      concat("# ASTRA cone_vec, in mm: source, detector centre, column step, row step\n# rows ",
             size.height, ", columns ", size.width, '\n');
  std::size_t written = 0;
  for (const double number : pose_numbers(geometry, size))
    text += to_toml(number) + (++written % kPoseNumbers == 0 ? '\n' : ' ');
  return text;
}

std::optional<Size> stated_frame_size(const std::string& text) {
  constexpr std::string_view kStart = "# rows ";
  for (auto at = text.find(kStart); at != std::string::npos; at = text.find(kStart, at + 1)) {
    std::istringstream line(text.substr(at + kStart.size(), 32));
    line.imbue(std::locale::classic());
    Size size;
    char comma = 0;
    std::string word;
    if (line >> size.height >> comma >> word >> size.width && comma == ',' && word == "columns")
      return size;
  }
  return std::nullopt;
}

std::size_t nearest_to_upright(std::span<const double> angles_deg) {
  const auto off = [](double angle) { return std::abs(std::remainder(angle, 360)); };
  return std::ranges::min_element(angles_deg, {}, off) - angles_deg.begin();
}

std::vector<double> path_lengths(const Geometry& geometry) {
  const std::size_t views = geometry.angles_deg.size();
  std::vector<double> places(views);
  for (std::size_t view = 0; view < views; ++view)
    places[view] = geometry.pose(static_cast<int>(view)).path_mm;
  // A circular scan may go round several times, and then fills the gaps of its first turn.
  double period = 0;
  const auto [low, high] = std::ranges::minmax(geometry.angles_deg);
  if (geometry.trajectory == Trajectory::circular && high - low > 180) {
    period = (std::ranges::max(places) - std::ranges::min(places)) * 360 / (high - low);
    for (double& place : places) place -= period * std::floor(place / period);
  }
  std::vector<std::size_t> order(views);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t view) { return std::pair(places[view], view); });

  // Gap i follows the i-th view along the path, and the last one leads back to the first.
  std::vector<double> gaps(views);
  for (std::size_t i = 0; i + 1 < views; ++i) gaps[i] = places[order[i + 1]] - places[order[i]];
  gaps.back() = period > 0 ? period + places[order.front()] - places[order.back()] : INFINITY;
  const std::size_t widest = std::ranges::max_element(gaps) - gaps.begin();
  const double opening = std::exchange(gaps[widest], 0);
  const bool is_closed = opening <= 2.5 * std::ranges::max(gaps);
  const auto step_beyond = [&](std::size_t stride) {
    for (std::size_t i = 1; i < views && !is_closed; ++i) {
      if (const double gap = gaps[(widest + (i * stride)) % views]; gap > 0) return gap;
    }
    return is_closed ? opening : 0;
  };
  std::vector<double> lengths(views);
  for (std::size_t i = 0; i < views; ++i)
    lengths[order[i]] = (gaps[i] + gaps[(i + views - 1) % views]) / 2;
  lengths[order[widest]] += step_beyond(views - 1) / 2;
  lengths[order[(widest + 1) % views]] += step_beyond(1) / 2;
  return lengths;
}

}  // namespace tomoprep
