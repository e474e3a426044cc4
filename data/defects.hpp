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

/// The repair table of a defect map. Each target is a bad pixel that can be repaired, and its
/// sources are the good pixels in the smallest centred window that holds any.
struct Repairs {
  std::vector<Point> targets;        ///< The pixels to repair, in row-major order.
  std::vector<std::uint32_t> first;  ///< Target i's sources are first[i] up to first[i + 1].
  std::vector<Point> sources;
  std::size_t unrepaired = 0;  ///< Bad pixels with no good one within reach.

  /// Sets each target to the median of its sources.
  void apply(FloatFrame& frame) const;
};

/// Calls `take(i, j)` for the good pixels in the smallest window around (x, y) that holds any. As
/// smaller windows hold none, they lie on its rim. Returns false if none is within `max_radius`.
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

/// Finds the sources of each bad pixel within `max_radius`. Pixels `outside` the beam are never
/// sources, and do not count as unrepaired. `outside` may be empty.
Repairs find_repairs(const Mask& bad, const Mask& outside, int max_radius);

/// The union of two masks. An empty mask marks nothing.
Mask either(Mask a, const Mask& b);

}  // namespace tomoprep
