#pragma once

#include "data/frame.hpp"

namespace tomoprep {

/// A pixel is compared with the median of the square of this radius around it, taken along rows
/// and then along columns. Lines and clusters of up to this width do not sway that median, and an
/// edge or a corner of the beam leaves it at the pixel's own level.
inline constexpr int kNeighbourhoodRadius = 15;

/// That median, for every pixel. The map is mirrored about its outermost pixels.
FloatFrame neighbourhood_medians(const FloatFrame& map);

/// Whether it is over `limit` at one pixel. Counting takes a small part of the time of sorting.
bool is_neighbourhood_over(const FloatFrame& map, int x, int y, float limit);

}  // namespace tomoprep
