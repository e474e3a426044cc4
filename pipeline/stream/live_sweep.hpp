#pragma once

#include <cstdint>
#include <optional>

#include "pipeline/stream/messages.hpp"
#include "pipeline/stream/sweep_warnings.hpp"

namespace tomoprep {

/// Turns a sweep's ids into views, and finds the gaps between them.
class ViewCounter {
 public:
  /// A frame that others have overtaken is still taken, if it is at most so many views behind.
  static constexpr std::uint64_t kLatest = 64;

  /// `views` is 0 for a sweep with no planned end.
  ViewCounter(int views, std::optional<std::uint64_t> first_id)
      : views_(views), first_id_(first_id) {}

  /// Throws UsageError, and changes nothing, for an id that has no free place in the sweep.
  Arrival take(std::uint64_t id);

  /// The view after the furthest so far.
  [[nodiscard]] std::uint64_t reached() const { return next_; }
  /// As planned, or else as far as it has come.
  [[nodiscard]] std::uint64_t length() const { return views_ > 0 ? views_ : next_; }
  [[nodiscard]] std::uint64_t missing() const { return length() - taken_; }

 private:
  std::uint64_t views_;
  std::optional<std::uint64_t> first_id_;
  std::uint64_t next_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t gaps_ = 0;  ///< Bit n is set if view `next_` - 1 - n has not come.
};

/// A sweep from its beginning until its last frame is finished.
struct LiveSweep {
  /// The view's angles, mAs and air levels. Throws UsageError for a measured value that cannot be
  /// right.
  [[nodiscard]] View view(std::uint64_t index, const Submission& frame) const;

  SweepInfo planned;
  SweepStart start;
  ViewCounter counter;
  SweepWarnings warnings;
  std::vector<AirLevels> air_levels{};  ///< For each view of a sweep that is repeated.
  std::uint64_t number = 0;
  std::uint64_t epoch = 0;       ///< Sweeps that share state have the same.
  std::uint64_t first_tick = 0;  ///< When view 0 is due, in frame periods.
  int unfinished = 0;
  bool is_over = false;
  bool is_aborted = false;
};

}  // namespace tomoprep
