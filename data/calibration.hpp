#pragma once

#include "data/frame.hpp"

namespace tomoprep {

/// The detector's maps. Each is empty, or has the size of the frames.
struct Calibration {
  Frame dark;  ///< The mean dark frame.
  Frame flat;  ///< The mean flat frame, with the dark still in it.
  Mask bad_pixels;
};

}  // namespace tomoprep
