#pragma once

#include <span>

namespace tomoprep {

/// The median of a handful of values, which it sorts. An even count gives the mean of the middle
/// two. Being constexpr, it runs on the GPU too.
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

/// The value that `fraction` of the values lie under, interpolated between neighbours in rank.
/// `values` must not be empty or hold a NaN.
double quantile(std::span<const float> values, double fraction);

}  // namespace tomoprep
