#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/frame.hpp"

namespace tomoprep {

struct Point {
  std::uint16_t x;
  std::uint16_t y;
};

/// For each bad pixel that can be repaired, the good pixels in the smallest centred window that
/// holds any.
struct Repairs {
  std::vector<Point> targets;        ///< In the order of the frame's pixels.
  std::vector<std::uint32_t> first;  ///< Target i's sources are first[i] up to first[i + 1].
  std::vector<Point> sources;
  std::size_t unrepaired = 0;  ///< Bad pixels with no good one within reach.

  /// Sets each target to the median of its sources.
  void apply(FloatFrame& frame) const;
};

/// Calls `take(i, j)` for the good pixels in the smallest window around (x, y) that holds any: as
/// smaller windows hold none, they lie on its rim. False if there is none within `max_radius`.
template <class IsGood, class Take>
constexpr bool nearest_ring(int x, int y, int max_radius, IsGood is_good, Take take) {
  bool found = false;
  for (int radius = 1; radius <= max_radius && !found; ++radius) {
    for (int j = -radius; j <= radius; ++j) {
      const int step = j == -radius || j == radius ? 1 : 2 * radius;
      for (int i = -radius; i <= radius; i += step) {
        if (!is_good(x + i, y + j)) continue;
        take(x + i, y + j);
        found = true;
      }
    }
  }
  return found;
}

/// Looks `max_radius` pixels far. Pixels that are marked `outside` the beam, which may be empty,
/// are no sources, and need no repair.
Repairs find_repairs(const Mask& bad, const Mask& outside, int max_radius);

/// Marks what either marks. An empty mask marks nothing.
Mask either(Mask a, const Mask& b);

}  // namespace tomoprep
