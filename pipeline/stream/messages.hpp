#pragma once

// What goes into a Stream, and what comes out.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "kernels/view.hpp"

namespace tomoprep {

/// A time limit. std::nullopt waits for ever.
using Timeout = std::optional<std::chrono::nanoseconds>;

/// Converts seconds to a Timeout. A negative number does not wait, and one too large for a clock to
/// add waits for ever.
inline Timeout in_seconds(double seconds) {
  if (std::isnan(seconds)) throw UsageError("a time-out must be a number");
  if (seconds > 1e9) return std::nullopt;
  return std::chrono::ceil<std::chrono::nanoseconds>(
      std::chrono::duration<double>(std::max(seconds, 0.0)));
}

/// The seconds for which a GPU may finish no frame before it is considered hung.
inline constexpr double kDefaultWatchdog = 30;

/// Leaks an object on purpose, where freeing it would wait for a hung GPU.
template <class T>
void abandon(T object) {
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new,clang-analyzer-cplusplus.NewDeleteLeaks)
  static_cast<void>(new T(std::move(object)));
}

class Closed : public UsageError {
 public:
  Closed() : UsageError("the pipeline is closed") {}
};

/// The ids of a counter that wraps: after the highest comes the lowest.
struct IdRange {
  std::uint64_t lowest = 0;
  std::uint64_t highest = 0;  ///< 0 for a counter that never wraps.
};

struct SweepStart {
  /// The id of view 0. If unset, the first frame to arrive is view 0.
  std::optional<std::uint64_t> first_id{};
  /// If set, state carries over from the last sweep, with this many frame periods between the two.
  std::optional<int> idle_frames{};
  bool reverses_angles = false;  ///< Negates measured angles, to match the negated planned ones.
  int first_slice = 0;           ///< Where the part of the volume starts that this sweep makes.
  IdRange ids{};
};

struct Submission {
  const std::byte* data = nullptr;
  std::size_t pitch = 0;  ///< Bytes from row to row; 0 for no gaps, like `output_pitch`.
  std::uint64_t id = 0;
  std::optional<double> angle_deg{};
  std::optional<double> mas{};
  /// Whether `data` is used without a copy, as it always is on the device or in a borrowed slot.
  bool in_place = false;
  std::byte* output = nullptr;  ///< Where the result goes. Null for the slot's own memory.
  std::size_t output_pitch = 0;
  void* stream = nullptr;  ///< The caller's CUDA stream, in whose order device memory is ready.
  void* user = nullptr;    ///< The caller's own, which the result carries.
};

/// Where a frame falls in its sweep.
struct Arrival {
  std::uint64_t view = 0;
  std::uint64_t missed = 0;  ///< How many views just before this one have not arrived.
  bool is_late = false;      ///< Whether an earlier frame has counted this one as missed.
};

enum class FrameOutcome : std::uint8_t { done, aborted, failed };

/// A frame's result. It occupies its slot until it is released.
struct Delivery {
  int slot = 0;
  FrameOutcome outcome = FrameOutcome::done;
  std::uint64_t id = 0;
  std::uint64_t sweep = 0;
  Arrival arrival;
  const std::byte* data = nullptr;  ///< The pixels. Null unless the outcome is `done`.
  std::size_t pitch = 0;
  ViewCounts counts;
  bool is_volume = false;  ///< It is the sweep's volume, which follows the last frame's result.
  void* user = nullptr;
  const std::uint8_t* thumbnail =
      nullptr;  ///< Null unless the plan draws one, and the frame is done.
};

enum class LogLevel : std::uint8_t { info, warning, error };
using LogSink = std::function<void(LogLevel, const std::string&)>;

}  // namespace tomoprep
