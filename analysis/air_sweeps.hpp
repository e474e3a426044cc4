#pragma once

// Air sweeps: sweeps with no object, which give a flat for each view.

#include <vector>

#include "analysis/fit_lag.hpp"
#include "data/frame_source.hpp"

namespace tomoprep::calibrate {

/// Splits a stack into consecutive sweeps of `views` frames each.
std::vector<FrameSource> split_into_sweeps(const FrameSource& frames, int views);

/// Reads repeated air sweeps in step, view by view, and removes their afterglow. Left in the flats,
/// it would be corrected twice, by the flat field and by `lag`. Each sweep is corrected separately,
/// as one may have missed an exposure.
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
