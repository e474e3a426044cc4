#pragma once

#include <cstdint>
#include <optional>

#include "pipeline/backend/executor.hpp"
#include "pipeline/stream/messages.hpp"
#include "pipeline/stream/sweep_warnings.hpp"

namespace tomoprep {

/// Turns a sweep's frame ids into view numbers, and finds the gaps between them.
class ViewCounter {
 public:
  /// A late frame is still accepted if it is fewer than this many views behind the furthest.
  static constexpr std::uint64_t kLatest = 64;

  /// `views` is 0 for a sweep with no planned end.
  ViewCounter(int views, std::optional<std::uint64_t> first_id, IdRange ids = {});

  /// Places a frame in the sweep. Throws UsageError, and changes nothing, if its id has no free
  /// place.
  Arrival take(std::uint64_t id);

  /// One past the highest view number so far.
  [[nodiscard]] std::uint64_t reached() const { return next_; }
  /// The sweep's planned number of views, or reached() if it has no planned end.
  [[nodiscard]] std::uint64_t length() const { return views_ > 0 ? views_ : next_; }
  [[nodiscard]] std::uint64_t missing() const { return length() - taken_; }

 private:
  /// The id that the frame would have if the counter never wrapped.
  [[nodiscard]] std::uint64_t unwrapped(std::uint64_t id) const;

  IdRange ids_;
  std::uint64_t views_;
  std::optional<std::uint64_t> first_id_;
  std::uint64_t next_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t gaps_ = 0;  ///< Bit n is set if view `next_` - 1 - n has not arrived.
};

/// A sweep from its beginning until its last frame is finished.
struct LiveSweep {
  /// A View with the frame's angles, mAs and air levels. Throws UsageError for an impossible
  /// measured angle or mAs.
  [[nodiscard]] View view(std::uint64_t index, const Submission& frame) const;
  /// The frame's work for an executor, with its input and output where the caller has them.
  [[nodiscard]] Work work(std::uint64_t index, const Submission& frame) const;
  /// The angle that was measured for a frame, as the geometry counts it.
  [[nodiscard]] std::optional<double> measured_angle(const Submission& frame) const;

  SweepInfo planned;
  SweepStart start;
  ViewCounter counter;
  SweepWarnings warnings;
  /// Corrected levels for each view, if the sweep is repeated.
  std::vector<AirLevels> air_levels{};
  std::optional<Backprojector> backprojector{};  ///< Set if the plan has slices.
  std::vector<ArrivedView> arrivals{};  ///< The views that have been submitted for the volume.
  std::vector<ViewProjection> added{};  ///< The views that have been launched into the volume.
  std::uint64_t number = 0;
  std::uint64_t epoch = 0;       ///< Sweeps that share lag state have the same epoch.
  std::uint64_t first_tick = 0;  ///< When view 0 is due, in frame periods.
  int unfinished = 0;
  bool is_over = false;
  bool is_aborted = false;
};

}  // namespace tomoprep
