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

/// None waits for ever.
using Timeout = std::optional<std::chrono::nanoseconds>;

/// A number too large for a clock to add is for ever.
inline Timeout in_seconds(double seconds) {
  if (std::isnan(seconds)) throw UsageError("a time-out must be a number");
  if (seconds > 1e9) return std::nullopt;
  return std::chrono::ceil<std::chrono::nanoseconds>(
      std::chrono::duration<double>(std::max(seconds, 0.0)));
}

/// The seconds for which a GPU may finish no frame, before it is taken for lost.
inline constexpr double kDefaultWatchdog = 30;

/// Keeps an object for as long as the process lives, where freeing it would wait for a hung GPU.
template <class T>
void abandon(T object) {
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new,clang-analyzer-cplusplus.NewDeleteLeaks)
  static_cast<void>(new T(std::move(object)));
}

class Closed : public UsageError {
 public:
  Closed() : UsageError("the pipeline is closed") {}
};

struct SweepStart {
  std::optional<std::uint64_t> first_id{};  ///< None takes the first that arrives.
  /// Carries state over from the last sweep, with so many frame periods between the two.
  std::optional<int> idle_frames{};
  bool reverses_angles = false;  ///< Negates the measured ones, as the planned ones have been.
};

struct Submission {
  const std::byte* data = nullptr;
  std::size_t pitch = 0;  ///< 0 for rows without gaps, like `output_pitch`.
  std::uint64_t id = 0;
  std::optional<double> angle_deg{};
  std::optional<double> mas{};
  bool in_place = false;  ///< Not copied. Frames on the device and in borrowed slots never are.
  std::byte* output = nullptr;  ///< Null for the slot's own.
  std::size_t output_pitch = 0;
  void* stream = nullptr;  ///< The caller's, in whose order device memory is ready.
};

/// Where a frame falls in its sweep.
struct Arrival {
  std::uint64_t view = 0;
  std::uint64_t missed = 0;  ///< The views just before it that have not come.
  bool is_late = false;      ///< An earlier frame has counted it as missed.
};

enum class FrameOutcome : std::uint8_t { done, aborted, failed };

/// A frame's result. Its slot is taken until it is released.
struct Delivery {
  int slot = 0;
  FrameOutcome outcome = FrameOutcome::done;
  std::uint64_t id = 0;
  std::uint64_t sweep = 0;
  Arrival arrival;
  const std::byte* data = nullptr;  ///< Null unless it is done.
  std::size_t pitch = 0;
  ViewCounts counts;
};

enum class LogLevel : std::uint8_t { info, warning, error };
using LogSink = std::function<void(LogLevel, const std::string&)>;

}  // namespace tomoprep
