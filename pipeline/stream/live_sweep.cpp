#include "pipeline/stream/live_sweep.hpp"

#include <cmath>
#include <limits>

namespace tomoprep {

ViewCounter::ViewCounter(int views, std::optional<std::uint64_t> first_id, IdRange ids)
    : ids_(ids), views_(views), first_id_(first_id) {
  if (ids.highest == 0 && ids.lowest == 0) return;
  constexpr std::uint64_t kMostId = std::uint64_t{1} << 62;
  if (ids.highest > kMostId || ids.highest < ids.lowest || ids.highest - ids.lowest < 3)
    throw UsageError("ids cannot wrap from ", ids.highest, " to ", ids.lowest,
                     "; give a range of 4 to 2^62 ids");
  if (first_id && (*first_id < ids.lowest || *first_id > ids.highest))
    throw UsageError("the sweep's first_id, ", *first_id, ", is not from ", ids.lowest, " to ",
                     ids.highest);
}

std::uint64_t ViewCounter::unwrapped(std::uint64_t id) const {
  if (ids_.highest == 0) return id;
  if (id < ids_.lowest || id > ids_.highest)
    throw UsageError("frame ", id, " has no id from ", ids_.lowest, " to ", ids_.highest);
  if (!first_id_) return id;
  // Of the ids that differ by whole turns of the counter, take the nearest to the one that is due.
  const std::uint64_t turn = ids_.highest - ids_.lowest + 1;
  const std::uint64_t due = *first_id_ + next_;
  const std::uint64_t ahead = (id + turn - (due % turn)) % turn;
  if (2 * ahead <= turn) return due + ahead;
  if (turn - ahead > next_)
    throw UsageError("frame ", id, " is before the sweep's first, ", *first_id_);
  return due - (turn - ahead);
}

Arrival ViewCounter::take(std::uint64_t id) {
  const std::uint64_t first = first_id_.value_or(id);
  const std::uint64_t counted_id = unwrapped(id);
  if (counted_id < first) {
    throw UsageError("frame ", id, " is before the sweep's first, ", first,
                     "; ids must rise, unless the sweep gives the highest_id at which they wrap");
  }
  const std::uint64_t view = counted_id - first;
  // A sweep with no planned end gets half the range, so that sums of frame periods cannot wrap.
  if (view >= (views_ > 0 ? views_ : std::numeric_limits<std::uint64_t>::max() / 2)) {
    throw UsageError("frame ", id, " lies beyond the sweep, which has ", counted(length(), "view"),
                     " from id ", first, "; ids must rise by one from the sweep's first_id");
  }
  Arrival arrival{view};
  if (view >= next_) {
    arrival.missed = view - next_;
    const auto shifted = [](std::uint64_t bits, std::uint64_t by) {
      return by < kLatest ? bits << by : 0;
    };
    gaps_ = (shifted(gaps_, arrival.missed) | (shifted(1, arrival.missed) - 1)) << 1;
    next_ = view + 1;
  } else {
    const std::uint64_t behind = next_ - 1 - view;
    if (behind >= kLatest || (gaps_ >> behind & 1) == 0) {
      throw UsageError("frame ", id, " has been submitted already, or is ", kLatest,
                       " or more frames late");
    }
    gaps_ &= ~(std::uint64_t{1} << behind);
    arrival.is_late = true;
  }
  first_id_ = first;
  ++taken_;
  return arrival;
}

std::optional<double> LiveSweep::measured_angle(const Submission& frame) const {
  if (!frame.angle_deg) return std::nullopt;
  return std::remainder(start.reverses_angles ? -*frame.angle_deg : *frame.angle_deg, 360);
}

Work LiveSweep::work(std::uint64_t index, const Submission& frame) const {
  const std::vector<double>& angles = planned.geometry.angles_deg;
  Work own{.view = view(index, frame),
           .index = static_cast<std::int64_t>(index),
           .angle_deg = measured_angle(frame).value_or(
               angles.empty() ? std::numeric_limits<double>::quiet_NaN() : angles[index])};
  own.view.input = frame.data;
  own.view.output = frame.output;
  return own;
}

View LiveSweep::view(std::uint64_t index, const Submission& frame) const {
  // Only a sweep with a planned end has per-view lists, and its view numbers fit in an int.
  const int place = planned.views > 0 ? static_cast<int>(index) : 0;
  const Geometry& geometry = planned.geometry;
  const std::optional<double> angle = measured_angle(frame);
  if (angle && (!std::isfinite(*angle) || (geometry.has_poses() && geometry.is_possible(place) &&
                                           !geometry.is_possible(place, angle)))) {
    throw UsageError("frame ", frame.id, ": at a measured angle of ", frame.angle_deg.value(),
                     " degrees the source is not above the detector");
  }
  const auto is_exposure = [](double mas) {
    return std::abs(mas) <= Range::kLargest && static_cast<float>(mas) > 0;
  };
  if (frame.mas && !is_exposure(*frame.mas))
    throw UsageError("frame ", frame.id, ": the measured mAs must be positive, not ", *frame.mas);

  View view;
  if (geometry.has_poses()) {
    const Pose pose = geometry.pose(place, angle);
    const std::size_t along = tomoprep::index(geometry.sweep_axis);
    const auto narrowed = [](Vector3 vector) {
      return std::array{static_cast<float>(vector[0]), static_cast<float>(vector[1]),
                        static_cast<float>(vector[2])};
    };
    const std::array source = narrowed(pose.source_over_foot());
    const std::array ray = narrowed(pose.local(pose.central_ray));
    view.angles = {source[along], source[2], ray[along], ray[2], source[1 - along], ray[1 - along]};
  }
  view.mas = static_cast<float>(frame.mas.value_or(planned.mas.empty() ? 1 : planned.mas[place]));
  if (!planned.mas.empty()) view.first_mas = static_cast<float>(planned.mas.front());
  if (!air_levels.empty()) view.air_levels = air_levels[place];
  return view;
}

}  // namespace tomoprep
