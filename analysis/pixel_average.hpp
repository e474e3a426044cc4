#pragma once

#include <functional>

#include "data/frame.hpp"

namespace tomoprep::calibrate {

/// Frames of one size, which can be read again and again, so memory does not grow with them.
struct FrameReader {
  int frames = 0;
  std::function<FloatFrame(int)> read;
};

/// What a series at one exposure says of each pixel.
struct Average {
  int frames = 0;
  FloatFrame mean;
  FloatFrame noise;      ///< The standard deviation in one frame.
  std::size_t hits = 0;  ///< Samples that were left out.
};

/// Leaves out samples that lie far above their pixel's usual value, and any that is not finite.
Average average(const FrameReader& series);

}  // namespace tomoprep::calibrate
