#pragma once

#include <utility>
#include <vector>

#include "data/frame.hpp"

namespace tomoprep::calibrate {

/// The mean of frame minus dark over the good pixels. The brightest and the darkest 1%, where stray
/// hits are, are left out.
double mean_signal(const FloatFrame& frame, const FloatFrame& dark, const Mask& bad);

struct LagFit {
  /// Each term's decay rate per frame, fastest first. Empty if there is no lag.
  std::vector<double> decay;
  std::vector<double> weight;
  double residual = 0;              ///< The RMS misfit, as a fraction of the lit level.
  std::vector<double> exposures{};  ///< Each frame's fitted exposure, from 0 to 1.

  /// Predicts what a rested panel reads in each frame for the exposures `lit`. The scale is such
  /// that a first frame with an exposure of 1 reads 1.
  [[nodiscard]] std::vector<double> response(const std::vector<double>& lit) const;
};

/// Fits the parameters of `lag` to a step response: each frame's mean signal above the dark, from a
/// rested panel, with the beam on for some frames and then off. The beam may switch within a frame.
/// `terms` is 1 to 4, or 0 for as many as the data supports. Throws DataError where the signal
/// shows no such step.
LagFit fit_lag(const std::vector<double>& signal, int terms);

/// The factor by which afterglow has raised the mean of a series of flats. It is 1 unless their
/// `signals` above the dark rise as `lag` predicts for frames in quick succession. Only the frames
/// `kept` are in the mean.
double afterglow_factor(const LagFit& lag, const std::vector<double>& signals,
                        const std::vector<int>& kept);

/// Removes the afterglow from a sweep's frames, which must come in order. The dark stays in them.
class LagRemover {
 public:
  explicit LagRemover(LagFit lag) : lag_(std::move(lag)) {}

  void remove(FloatFrame& frame, const FloatFrame& dark);

 private:
  LagFit lag_;
  std::vector<FloatFrame> trapped_;  ///< The trapped signal of each term.
};

}  // namespace tomoprep::calibrate
