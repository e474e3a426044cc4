#include "data/order_statistics.hpp"

#include <algorithm>
#include <cmath>

namespace tomoprep {

double quantile(std::vector<float> values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto lower = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), lower, values.end());
  if (lower + 1 == values.end()) return *lower;
  return std::lerp(double{*lower}, double{*std::min_element(lower + 1, values.end())},
                   rank - std::floor(rank));
}

}  // namespace tomoprep
