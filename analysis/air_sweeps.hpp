#pragma once

// Sweeps with no object, which give a flat for each view.

#include <vector>

#include "analysis/fit_lag.hpp"
#include "data/frame_source.hpp"

namespace tomoprep::calibrate {

/// The sweeps of `views` frames each that follow one another in a stack.
std::vector<FrameSource> split_into_sweeps(const FrameSource& frames, int views);

/// Reads repeated air sweeps side by side. An air sweep has the afterglow of a scan, which `lag`
/// must not meet a second time. Each sweep loses its own, as one may have missed an exposure.
class AirSweeps {
 public:
  AirSweeps(std::vector<FrameSource> sweeps, const LagFit& lag);

  /// The next view of every sweep, free of afterglow.
  FrameSource next_view(const FloatFrame& dark);

 private:
  std::vector<FrameSource> sweeps_;
  std::vector<LagRemover> removers_;
  int view_ = 0;
};

}  // namespace tomoprep::calibrate
