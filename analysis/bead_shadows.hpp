#pragma once

#include <vector>

#include "data/frame.hpp"
#include "data/source_path.hpp"

namespace tomoprep {

/// The sizes that the shadows of `beads` beads may have, the likeliest first. A size is the
/// deviation in pixels of the Gaussian that matches a shadow best.
std::vector<double> find_bead_scales(const FloatFrame& line_integrals, int beads);

/// Finds up to `most` round shadows of that size, each to a fraction of a pixel. Shadows that touch
/// one another or the frame's edge are left out, as their centres would be off.
std::vector<Point2> find_bead_shadows(const FloatFrame& line_integrals, double scale, int most);

}  // namespace tomoprep
