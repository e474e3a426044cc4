#include "base/order_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tomoprep {
namespace {

double at_rank(std::vector<float> values, double rank) {
  const auto lower = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), lower, values.end());
  if (lower + 1 == values.end()) return *lower;
  return std::lerp(double{*lower}, double{*std::min_element(lower + 1, values.end())},
                   rank - std::floor(rank));
}

}  // namespace

double quantile(std::span<const float> values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  // For large inputs, a subsample nearly always brackets the answer in a narrow range, so only the
  // values in that range need a selection.
  constexpr std::size_t kStride = 251;
  constexpr double kMargin = 0.01;
  if (values.size() > kStride * 4096 && fraction > kMargin && fraction < 1 - kMargin) {
    std::vector<float> sample;
    for (std::size_t i = 0; i < values.size(); i += kStride) sample.push_back(values[i]);
    const auto last = static_cast<double>(sample.size() - 1);
    const auto low = static_cast<float>(at_rank(sample, (fraction - kMargin) * last));
    const auto high = static_cast<float>(at_rank(sample, (fraction + kMargin) * last));
    const auto below = std::ranges::count_if(values, [=](float value) { return value < low; });
    std::vector<float> near;
    std::ranges::copy_if(values, std::back_inserter(near),
                         [=](float value) { return std::clamp(value, low, high) == value; });
    const double within = rank - static_cast<double>(below);
    if (within >= 0 && within + 1 < static_cast<double>(near.size()))
      return at_rank(std::move(near), within);
  }
  return at_rank({values.begin(), values.end()}, rank);
}

std::vector<float> without_extremes(std::vector<float> values) {
  const std::ptrdiff_t extreme = std::ssize(values) / 100;
  if (extreme == 0) return values;
  std::nth_element(values.begin(), values.begin() + extreme, values.end());
  std::nth_element(values.begin() + extreme, values.end() - extreme, values.end());
  return {values.begin() + extreme, values.end() - extreme};
}

std::vector<std::size_t> spread_indices(std::size_t count, std::size_t most) {
  std::vector<std::size_t> indices(std::min(count, most));
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::size_t begin = i * count / indices.size();
    const std::size_t end = (i + 1) * count / indices.size();
    const auto stretch = static_cast<double>(end - begin);
    const double within = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    indices[i] = begin + static_cast<std::size_t>(within * stretch);
  }
  return indices;
}

}  // namespace tomoprep
