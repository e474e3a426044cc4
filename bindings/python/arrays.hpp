#pragma once

// Python's arrays and paths, as frames and as calibration.

#include <map>
#include <string>
#include <variant>

#include "bindings/python/native.hpp"
#include "pipeline/plan/live_planner.hpp"

namespace tomoprep::python {

using Array = nb::ndarray<nb::ro, nb::ndim<3>>;

/// The frames of an array, which must outlive this.
struct Frames {
  /// Throws UsageError, which calls it `what`, unless its frames are like `shape` and on `side`.
  Frames(const Array& array, const SweepInfo& shape, Side side, const char* what);

  [[nodiscard]] std::byte* at(int frame) const { return data + (frame * frame_pitch); }

  std::byte* data;
  int count;
  std::size_t pitch;
  std::ptrdiff_t frame_pitch;
};

/// For a host array with no gaps, which must outlive the result.
FrameSource to_pictures(const Array& array);

using Sources = std::map<std::string, std::variant<Array, std::vector<Path>, float>>;

/// They also open the files that the configuration names. Host arrays must have no gaps, and must
/// outlive the result.
CalibrationSource to_maps(const Sources& sources, const Configuration& config, Size size,
                          const Warn& warn);

}  // namespace tomoprep::python
