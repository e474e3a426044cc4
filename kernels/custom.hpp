#pragma once

// A pass that runs the caller's own code.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "data/frame.hpp"

namespace tomoprep {

/// What the caller's code is told of a view. It has the layout of tomoprep_stage_view.
struct CustomView {
  std::int64_t view = -1;  ///< -1 in the runs that warm a pipeline up.
  double angle_deg = 0;
  float mas = 1;
  std::int32_t elapsed = 0;
};

/// One launch's frames, as float32.
struct CustomCall {
  const float* input = nullptr;
  float* output = nullptr;
  std::size_t pitch = 0;        ///< Bytes from row to row, in both.
  std::size_t frame_pitch = 0;  ///< Bytes from frame to frame.
  Size size;
  int frames = 0;
  bool is_on_device = false;
  const CustomView* views = nullptr;  ///< On the host, unless the call is captured.
  void* stream = nullptr;
};

struct CustomFunction {
  /// How a GPU's pipeline calls it. The CPU's calls it for each launch.
  enum class Mode : std::uint8_t {
    captured,     ///< While the graphs are captured, to launch its kernels.
    each_launch,  ///< For each launch, with the frames on the device. The plan then has no graph.
    on_host,      ///< The same, with the frames copied to the host and back.
  };

  std::function<void(const CustomCall&)> call;
  Mode mode = Mode::captured;
};

/// The access pattern: it reads one PassImage, writes another, and has no operations.
struct CustomPass {
  static constexpr std::string_view kName = "custom";

  int function = 0;  ///< The index among the plan's functions.

  bool operator==(const CustomPass&) const = default;
};

}  // namespace tomoprep
