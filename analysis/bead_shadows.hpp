#pragma once

#include <vector>

#include "data/frame.hpp"
#include "data/source_path.hpp"

namespace tomoprep {

/// The size of the `beads` shadows that stand out most, as the deviation in pixels of the Gaussian
/// that matches them best.
double find_bead_scale(const FloatFrame& line_integrals, int beads);

/// Finds up to `most` round shadows of that size, each to a fraction of a pixel. Shadows that touch
/// one another or the frame's edge are left out, as their centres would be off.
std::vector<Point2> find_bead_shadows(const FloatFrame& line_integrals, double scale, int most);

}  // namespace tomoprep
