#pragma once

#include <vector>

#include "data/frame.hpp"

namespace tomoprep::calibrate {

/// The mean of a frame less the dark over the good pixels, without its brightest and darkest
/// hundredth, where stray hits are.
double mean_signal(const Frame& frame, const Frame& dark, const Mask& bad);

struct LagFit {
  std::vector<double>
      decay;  ///< From the fastest term to the slowest. Empty where there is no lag.
  std::vector<double> weight;
  double residual = 0;  ///< The root mean square misfit, as a share of the lit level.
};

/// Fits the parameters of `lag` to a step response: each frame's mean signal above the dark, from a
/// rested panel, with the beam on for some frames and then off. `terms` is 1 to 4, or 0 for as many
/// as the data supports. Throws DataError where the signal shows no such step.
LagFit fit_lag(const std::vector<double>& signal, int terms);

}  // namespace tomoprep::calibrate
