#pragma once

// Measures the source positions of a sweep over a fixed detector, from the shadows of beads.

#include <span>
#include <string>
#include <vector>

#include "base/vector3.hpp"
#include "data/source_path.hpp"

namespace tomoprep {

/// All lengths are in mm, along the image's x and y from the nominal foot, and up from the
/// detector.
struct BeadScan {
  std::vector<Vector3> layout;
  std::vector<Vector3> nominal_sources;
  std::vector<std::vector<Point2>> shadows;  ///< Those found in each view, in any order.
  double pitch_mm = 0;
};

struct BeadFit {
  struct View {
    Vector3 source;
    int beads = 0;           ///< How many shadows were matched.
    double residual_px = 0;  ///< Their root-mean-square distance from the fit.
  };

  std::vector<View> views;
  std::vector<Vector3> beads;  ///< The layout, where the holder was found to be.
  Vector3 holder_shift_mm;
  Vector3 holder_turn_deg;
  double residual_px = 0;
  /// The share of the shadows that lie near a bead's place, but too far from it to be fitted.
  double rejected = 0;
  std::vector<std::string> warnings{};
};

/// Where the shadow of `point` falls on the detector.
Point2 shadow_of(Vector3 point, Vector3 source);

/// Matches the shadows to the beads, and fits each view's source and the holder's six free numbers.
/// Throws DataError if a view has too few beads, or if the fit is poor.
BeadFit fit_beads(const BeadScan& scan);

}  // namespace tomoprep
