#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tomoprep {

/// The median of a handful of values, which it sorts in place. An even count gives the mean of the
/// middle two. Being constexpr, it runs on the GPU too.
constexpr float median_of_few(float* values, int count) {
  for (int i = 1; i < count; ++i) {
    const float value = values[i];
    int at = i;
    for (; at > 0 && values[at - 1] > value; --at) values[at] = values[at - 1];
    values[at] = value;
  }
  const float upper = values[count / 2];
  return count % 2 == 1 ? upper : (0.5F * values[(count / 2) - 1]) + (0.5F * upper);
}

/// Whether the middle one of three neighbouring pixels is a strict local maximum or minimum.
constexpr bool is_zigzag(float before, float middle, float after) {
  return (middle > before && middle > after) || (middle < before && middle < after);
}

/// Whether an image is noisy, judged by its count of zigzags (local extrema). Noise makes two
/// thirds of the pixels zigzags, and a smooth image has hardly any.
constexpr bool is_noisy(double zigzags, double pixels) { return zigzags > 0.1 * pixels; }

/// The value that `fraction` of the values lie under, interpolated between neighbours in rank.
/// `values` must not be empty or hold a NaN.
double quantile(std::span<const float> values, double fraction);

/// Drops the greatest 1% and the least 1% of the values, where stray hits and defects are.
std::vector<float> without_extremes(std::vector<float> values);

/// Picks up to `most` indices under `count`, in rising order. They are spread evenly but jittered,
/// so that they alias with no row length and a bad column is not oversampled.
std::vector<std::size_t> spread_indices(std::size_t count, std::size_t most);

}  // namespace tomoprep
