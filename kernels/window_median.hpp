#pragma once

// Medians of small windows from minima and maxima alone, so they have no branch and vectorise.

#include <array>

#include "kernels/portable.hpp"

namespace tomoprep {

TOMOPREP_PORTABLE void sort_two(float& low, float& high) {
  const float least = at_most(low, high);
  high = at_least(high, low);
  low = least;
}

TOMOPREP_PORTABLE float median_of_three(float a, float b, float c) {
  sort_two(a, b);
  return at_least(a, at_most(b, c));
}

struct MedianBounds {
  float least;
  float greatest;
};

/// Returns bounds on the median of a 5 x 5 window: the extremes of its three middle rows, which are
/// over half of it. Neighbouring windows share most of that work.
template <class At>
TOMOPREP_PORTABLE MedianBounds median_bounds(At at) {
  MedianBounds bounds{};
  TOMOPREP_UNROLL
  for (int i = -2; i <= 2; ++i) {
    const float least = at_most(at_most(at(i, 1), at(i, 0)), at(i, -1));
    const float greatest = at_least(at_least(at(i, 1), at(i, 0)), at(i, -1));
    bounds = i == -2
                 ? MedianBounds{least, greatest}
                 : MedianBounds{at_most(bounds.least, least), at_least(bounds.greatest, greatest)};
  }
  return bounds;
}

/// Returns the median of `at(i, j)` for i and j from -kRadius to kRadius.
template <int kRadius, class At>
TOMOPREP_PORTABLE float window_median(At at) {
  if constexpr (kRadius == 1) {
    // With each column sorted, the window's median is the median of the greatest minimum, the
    // middle median and the least maximum. Each step starts on the offsets 1 and 0, so that
    // neighbouring windows, if mirrored, share that work.
    std::array<std::array<float, 3>, 3> c{};
    TOMOPREP_UNROLL
    for (int i = 0; i < 3; ++i) {
      c[i] = {at(1 - i, 1), at(1 - i, 0), at(1 - i, -1)};
      sort_two(c[i][0], c[i][1]);
      sort_two(c[i][1], c[i][2]);
      sort_two(c[i][0], c[i][1]);
    }
    return median_of_three(at_least(at_least(c[0][0], c[1][0]), c[2][0]),
                           median_of_three(c[0][1], c[1][1], c[2][1]),
                           at_most(at_most(c[0][2], c[1][2]), c[2][2]));
  } else {
    // Forgetful selection: among two more than half of the values, neither the least nor the
    // greatest can be the median. So drop those two, take in the next value, and repeat.
    constexpr int kSide = (2 * kRadius) + 1;
    constexpr int kHeld = (kSide * kSide / 2) + 2;
    const auto value = [&](int k) { return at((k % kSide) - kRadius, (k / kSide) - kRadius); };
    std::array<float, kHeld> held{};
    TOMOPREP_UNROLL
    for (int k = 0; k < kHeld; ++k) held[k] = value(k);
    TOMOPREP_UNROLL
    for (int first = 0; first < kHeld - 3; ++first) {
      TOMOPREP_UNROLL
      for (int k = 1; k < kHeld; ++k) {
        if (k > first) sort_two(held[first], held[k]);
      }
      TOMOPREP_UNROLL
      for (int k = 1; k < kHeld - 1; ++k) {
        if (k > first) sort_two(held[k], held[kHeld - 1]);
      }
      held[kHeld - 1] = value(kHeld + first);
    }
    return median_of_three(held[kHeld - 3], held[kHeld - 2], held[kHeld - 1]);
  }
}

}  // namespace tomoprep
