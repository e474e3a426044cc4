#pragma once

// The mean of a series of darks or of flats, without the frames that do not belong in it.

#include <string>
#include <vector>

#include "data/frame_source.hpp"

namespace tomoprep {

struct SeriesMean {
  FloatFrame mean;
  std::vector<int> kept;       ///< The frames that went into the mean.
  std::vector<double> levels;  ///< Each frame's mean, also of those that were left out.
  double level = 0;            ///< The median of the kept frames' levels.
  double noise = 0;            ///< A pixel's deviation from frame to frame. 0 for a single frame.
  std::vector<std::string> warnings;
};

/// Leaves out a minority of darks whose level is far from the median, as those that saw the beam.
/// Throws DataError, which calls the series `what`, for far levels with no majority. Samples at or
/// above `saturation` do not count in a level. The bits do not depend on the number of threads.
SeriesMean mean_of_darks(const FrameSource& darks, const std::string& what, double saturation);

/// The same for flats, which are far where their signal above `dark_level` is a quarter off.
SeriesMean mean_of_flats(const FrameSource& flats, const std::string& what, double saturation,
                         double dark_level);

}  // namespace tomoprep
