#pragma once

#include <utility>
#include <vector>

#include "data/frame.hpp"

namespace tomoprep::calibrate {

/// The mean of a frame less the dark over the good pixels, without its brightest and darkest
/// hundredth, where stray hits are.
double mean_signal(const FloatFrame& frame, const FloatFrame& dark, const Mask& bad);

struct LagFit {
  std::vector<double>
      decay;  ///< From the fastest term to the slowest. Empty where there is no lag.
  std::vector<double> weight;
  double residual = 0;              ///< The root mean square misfit, as a share of the lit level.
  std::vector<double> exposures{};  ///< Of the step's frames, from 0 to 1.

  /// What a rested panel reads in each frame for the exposures `lit`, where its first frame at an
  /// exposure of 1 reads 1.
  [[nodiscard]] std::vector<double> response(const std::vector<double>& lit) const;
};

/// Fits the parameters of `lag` to a step response: each frame's mean signal above the dark, from a
/// rested panel, with the beam on for some frames and then off. The beam may switch within a frame.
/// `terms` is 1 to 4, or 0 for as many as the data supports. Throws DataError where the signal
/// shows no such step.
LagFit fit_lag(const std::vector<double>& signal, int terms);

/// How much afterglow has raised the mean of a series of flats: 1, unless their `signals` above the
/// dark rise as `lag` predicts for a quick succession. Only the frames `kept` are in the mean.
double afterglow_factor(const LagFit& lag, const std::vector<double>& signals,
                        const std::vector<int>& kept);

/// Takes the afterglow out of a sweep's frames above the dark, one after another.
class LagRemover {
 public:
  explicit LagRemover(LagFit lag) : lag_(std::move(lag)) {}

  void remove(FloatFrame& frame, const FloatFrame& dark);

 private:
  LagFit lag_;
  std::vector<FloatFrame> trapped_;  ///< For each term.
};

}  // namespace tomoprep::calibrate
