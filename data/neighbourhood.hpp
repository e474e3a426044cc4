#pragma once

#include "data/frame.hpp"

namespace tomoprep {

/// The radius of the square neighbourhood whose median a pixel is compared with. The median is
/// taken along rows and then along columns. Lines and clusters of up to this width do not sway it,
/// and at an edge or a corner of the beam it stays at the pixel's own level.
inline constexpr int kNeighbourhoodRadius = 15;

/// The neighbourhood median of every pixel. The map is mirrored about its outermost pixels.
FloatFrame neighbourhood_medians(const FloatFrame& map);

/// Whether the neighbourhood median at (x, y) is over `limit`. It counts pixels, which is much
/// faster than sorting them.
bool is_neighbourhood_over(const FloatFrame& map, int x, int y, float limit);

}  // namespace tomoprep
