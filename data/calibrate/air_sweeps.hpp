#pragma once

// Sweeps with no object, which give a flat for each view.

#include <vector>

#include "data/calibrate/fit_lag.hpp"
#include "data/pictures.hpp"

namespace tomoprep::calibrate {

/// The sweeps of `views` frames each that follow one another in a stack.
std::vector<Pictures> split_into_sweeps(const Pictures& frames, int views);

/// Reads repeated air sweeps side by side. An air sweep has the afterglow of a scan, which `lag`
/// must not meet a second time. Each sweep loses its own, as one may have missed an exposure.
class AirSweeps {
 public:
  AirSweeps(std::vector<Pictures> sweeps, const LagFit& lag);

  /// The next view of every sweep, free of afterglow.
  Pictures next_view(const Frame& dark);

 private:
  std::vector<Pictures> sweeps_;
  std::vector<LagRemover> removers_;
  int view_ = 0;
};

}  // namespace tomoprep::calibrate
