#pragma once

// Python's arrays and paths, as frames and as calibration.

#include <map>
#include <string>
#include <variant>

#include "bindings/python/native.hpp"
#include "pipeline/plan/live_planner.hpp"

namespace tomoprep::python {

using Array = nb::ndarray<nb::ro, nb::ndim<3>>;

/// A non-owning view of an array's frames. The array must outlive it.
struct Frames {
  /// Throws UsageError, naming the array as `what`, unless its frames match `shape` and are on
  /// `side`.
  Frames(const Array& array, const SweepInfo& shape, Side side, const char* what);

  [[nodiscard]] std::byte* at(int frame) const { return data + (frame * frame_pitch); }

  std::byte* data;
  int count;
  std::size_t pitch;
  std::ptrdiff_t frame_pitch;
};

/// Wraps a contiguous host array as a frame source. The array must outlive the result.
FrameSource to_frame_source(const Array& array);

using Sources = std::map<std::string, std::variant<Array, std::vector<Path>, float>>;

/// Makes a calibration source, which also opens the files that the configuration names. Host arrays
/// must be contiguous, and must outlive the result.
CalibrationSource to_maps(const Sources& sources, const Configuration& config,
                          const LiveFrames& frames, const Warn& warn);

}  // namespace tomoprep::python
