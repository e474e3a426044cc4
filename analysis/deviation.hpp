#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "base/order_statistics.hpp"

namespace tomoprep {

/// A standard deviation that ignores outliers: the median absolute residual, scaled for a Gaussian.
/// `residual(i)` gives each of `count` residuals as a float.
template <class Residual>
float robust_deviation(std::size_t count, Residual residual) {
  std::vector<float> sizes(count);
  for (std::size_t i = 0; i < count; ++i) sizes[i] = std::abs(residual(i));
  return 1.4826F * static_cast<float>(quantile(sizes, 0.5));
}

}  // namespace tomoprep
