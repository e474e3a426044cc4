#pragma once

#include <functional>

#include "data/frame.hpp"

namespace tomoprep::calibrate {

/// A series of frames of one size that are read on demand, and repeatedly, so that memory does not
/// grow with the series.
struct FrameReader {
  int frames = 0;
  std::function<FloatFrame(int)> read;
};

/// The per-pixel statistics of a series at one exposure.
struct Average {
  int frames = 0;
  FloatFrame mean;
  FloatFrame noise;      ///< The standard deviation in one frame.
  std::size_t hits = 0;  ///< Samples that were left out.
};

/// Averages a series. It leaves out stray hits (samples far above their pixel's median) and samples
/// that are not finite.
Average average(const FrameReader& series);

}  // namespace tomoprep::calibrate
