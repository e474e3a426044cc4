#include "pipeline/plan/volume.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "data/poses.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kSlicesUser = "backprojection";

/// Sets to 0 what rounding leaves of the terms that a fixed detector does not have, so that the
/// kernels can tell that the view is only scaled and shifted.
void clear_rounding(ViewProjection& view) {
  auto& m = view.matrix;
  for (double* term : {&m[0][1], m[1].data()}) *term = std::abs(*term) < 1e-11 ? 0 : *term;
  for (double* term : {m[2].data(), &m[2][1]}) *term = std::abs(*term) < 1e-15 ? 0 : *term;
}

}  // namespace

VolumePlan plan_volume(const SweepInfo& views, SliceHeights heights, std::vector<Remap> remaps,
                       std::size_t most_bytes) {
  if (views.domain == Domain::slices)
    throw UsageError("the input is slices already; ask for no slices of it");
  constexpr double kFadeMm = 2;
  const auto fade = [&](Axis axis) {
    return static_cast<float>(views.geometry.pitch(axis, kSlicesUser) / kFadeMm);
  };
  VolumePlan volume{
      heights,
      {views.size, 1, views.domain == Domain::filtered, {fade(Axis::x), fade(Axis::y)}},
      std::move(remaps),
      views.type};
  const std::size_t fitting = most_bytes / (volume.sum_bytes() + volume.extra_bytes());
  volume.pattern.slices =
      most_bytes == 0 ? heights.count
                      : static_cast<int>(std::clamp<std::size_t>(fitting, 1, heights.count));
  // Parts of equal size leave the last one the least to do in vain.
  volume.pattern.slices = divide_up(heights.count, volume.parts());
  return volume;
}

Backprojector::Backprojector(const VolumePlan& volume, const SweepInfo& input, int first_slice)
    : geometry_(input.geometry),
      weights_by_distance_(volume.pattern.weights_by_distance),
      first_slice_(first_slice) {
  const std::size_t views = geometry_.angles(kSlicesUser).size();
  geometry_.require_poses(kSlicesUser);
  if (views > kMaxVolumeViews)
    throw UsageError("slices can be made of up to ", kMaxVolumeViews, " views, not ", views);
  for (const Remap& remap : volume.remaps) {
    if ((geometry_.sweep_axis == Axis::x ? remap.step_x : remap.step_y) < 0)
      reverses_angles_ = !reverses_angles_;
    geometry_.follow(remap);
  }

  lengths_ = weights_by_distance_ ? path_lengths(geometry_) : std::vector(views, 1.0);
  total_length_ = std::accumulate(lengths_.begin(), lengths_.end(), 0.0);
  if (!(total_length_ > 0))
    throw UsageError(
        "slices of filtered views need a source that moves, but all views have one angle");

  const Pose upright = geometry_.upright();
  grid_[2] = volume.heights.step * Vector3::unit(2);
  grid_[3] = upright.foot.level();
  grid_[3][2] = volume.heights.first - geometry_.height_of_pivot();
  for (const Axis axis : {Axis::x, Axis::y}) {
    const std::size_t i = index(axis);
    grid_.at(i) = geometry_.pitch(axis, kSlicesUser) * upright.axes.at(i).level();
    grid_[3] = grid_[3] - (geometry_.foot_px.at(i) * grid_.at(i));
  }
  const double top = volume.heights.at(volume.heights.count - 1);
  if (top - geometry_.height_of_pivot() >= upright.source[2])
    throw UsageError("a slice at a height of ", top, " mm is not under the source");
}

std::optional<double> Backprojector::angle_of(const ArrivedView& arrived) const {
  if (!arrived.measured_deg) return std::nullopt;
  // A measured angle is known only up to whole turns.
  const double planned = geometry_.angles_deg[arrived.view];
  const double measured = reverses_angles_ ? -*arrived.measured_deg : *arrived.measured_deg;
  return measured + (360 * std::round((planned - measured) / 360));
}

bool Backprojector::follow_arrivals(std::span<const ArrivedView> arrivals,
                                    std::span<ViewProjection> added) const {
  const bool has_all = arrivals.size() == lengths_.size();
  if (!weights_by_distance_) return has_all;
  Geometry covered = geometry_;
  covered.angles_deg.clear();
  covered.detector_angles_deg.clear();
  covered.free_poses.clear();
  for (const ArrivedView& arrived : arrivals) {
    covered.angles_deg.push_back(geometry_.angles_deg[arrived.view]);
    if (!geometry_.free_poses.empty()) {
      covered.free_poses.push_back(geometry_.free_poses[arrived.view]);
    } else if (const auto measured = angle_of(arrived)) {
      covered.angles_deg.back() = *measured;
    }
  }
  const std::vector<double> lengths = path_lengths(covered);
  const double level = std::accumulate(lengths.begin(), lengths.end(), 0.0) / total_length_;
  if (!(level > 0) || std::abs(level - 1) < 1e-7) return has_all;
  for (ViewProjection& view : added) view.path = static_cast<float>(view.path / level);
  return false;
}

ViewProjection Backprojector::projection(const ArrivedView& arrived) const {
  const int view = arrived.view;
  const Pose pose = geometry_.pose(view, angle_of(arrived));
  const Vector3 over_foot = pose.source - pose.foot;
  const double height = dot(over_foot, pose.normal);
  ViewProjection projection{.path = static_cast<float>(lengths_[view] / total_length_),
                            .first_slice = first_slice_};
  projection.gain =
      weights_by_distance_ ? static_cast<float>(lengths_[view] / height) : projection.path;

  // The ray from the source along d meets the detector at source + d / w, with w = -d.normal / zs.
  for (std::size_t column = 0; column < 4; ++column) {
    const Vector3 d = column < 3 ? grid_.at(column) : grid_[3] - pose.source;
    const double w = projection.matrix[2].at(column) = -dot(d, pose.normal) / height;
    for (const Axis axis : {Axis::x, Axis::y}) {
      // The dual of the pixel step, which need not be quite square to the other one.
      const std::size_t i = index(axis);
      const Vector3 across = cross(pose.axes.at(1 - i), pose.normal);
      const Vector3 dual =
          (1 / (dot(across, pose.axes.at(i)) * geometry_.pitch(axis, kSlicesUser))) * across;
      projection.matrix.at(i).at(column) =
          dot(dual, d) + (w * (dot(dual, over_foot) + geometry_.foot_px.at(i)));
    }
  }
  clear_rounding(projection);
  return projection;
}

}  // namespace tomoprep
