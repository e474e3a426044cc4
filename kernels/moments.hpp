#pragma once

#include <cmath>

#include "kernels/portable.hpp"

namespace tomoprep {

/// Statistics of a frame's measured pixels. All are 0 if no pixel was measured.
struct Statistics {
  float mean = 0;
  float deviation = 0;  ///< The population standard deviation.
  float min = 0;
  float max = 0;
};

/// Partial sums for Statistics. They are doubles, since a float cannot add up ten million values,
/// and that also leaves the variance more digits than the pixels have. Merging in a fixed order
/// makes the result the same on every run.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;
  float min = kLargestFloat;
  float max = -kLargestFloat;

  TOMOPREP_PORTABLE Moments operator+(const Moments& other) const {
    return {count + other.count, sum + other.sum, squares + other.squares, at_most(min, other.min),
            at_least(max, other.max)};
  }

  [[nodiscard]] TOMOPREP_PORTABLE Statistics statistics() const {
    if (count == 0) return {};
    if (min == max) return {min, 0, min, max};
    const double mean = sum / count;
    const double variance = (squares / count) - (mean * mean);
    return {static_cast<float>(mean), variance > 0 ? static_cast<float>(sqrt(variance)) : 0, min,
            max};
  }
};

}  // namespace tomoprep
