#pragma once

// The mean of a series of darks or of flats, without the frames that do not belong in it.

#include <string>
#include <vector>

#include "data/frame_source.hpp"

namespace tomoprep {

struct SeriesMean {
  FloatFrame mean;
  std::vector<int> kept;       ///< The frames that went into the mean.
  std::vector<double> levels;  ///< Each frame's mean, including frames that were left out.
  double level = 0;            ///< The median of the kept frames' levels.
  double noise = 0;  ///< A pixel's standard deviation from frame to frame. 0 for a single frame.
  std::vector<std::string> warnings;
  /// The same spread of pixels from each of the first few frames that were kept.
  std::vector<std::vector<float>> samples{};
};

/// Averages darks, leaving out a minority whose level is far from the median, such as those that
/// saw the beam. Throws DataError, which calls the series `what`, if no level has a majority.
/// Samples at or above `saturation` do not count in a level. The result is bit-identical for any
/// number of threads.
SeriesMean mean_of_darks(const FrameSource& darks, const std::string& what, double saturation);

/// Averages flats as mean_of_darks() does darks. A flat is left out if its signal above
/// `dark_level` is over a quarter off the median.
SeriesMean mean_of_flats(const FrameSource& flats, const std::string& what, double saturation,
                         double dark_level);

/// The counts that a photon gives, from how the flats differ from one to the next. 0 for a single
/// flat, or for flats with no photon noise. `dark` may be empty.
double counts_per_photon(const SeriesMean& flats, const FloatFrame& dark, double read_noise);

}  // namespace tomoprep
