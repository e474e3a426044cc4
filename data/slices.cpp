#include "data/slices.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace tomoprep {
namespace {

constexpr std::array kSliceKeys = {"slices.first_mm", "slices.last_mm", "slices.step_mm"};

}  // namespace

SliceHeights SliceHeights::among(std::span<const int> slices) const {
  if (slices.empty()) return *this;
  const int stride = slices.size() > 1 ? slices[1] - slices[0] : 1;
  const auto is_uneven = [&](int lower, int upper) { return upper - lower != stride; };
  if (stride <= 0 || std::ranges::adjacent_find(slices, is_uneven) != slices.end())
    throw UsageError("the slices that are taken from a volume must be evenly spaced, as in 4:20:2");
  return {at(slices.front()), step * stride, static_cast<int>(slices.size())};
}

bool asks_for_slices(const Arguments& settings) {
  return std::ranges::any_of(kSliceKeys, [&](const char* key) { return settings.has(key); });
}

std::optional<SliceHeights> slice_heights(const Arguments& settings) {
  if (!asks_for_slices(settings)) return std::nullopt;
  const auto [first_key, last_key, step_key] = kSliceKeys;
  const double first = settings.number(first_key);
  const double last = settings.number(last_key);
  const double step = settings.has(step_key) ? settings.number(step_key) : 1;
  if (last < first) throw UsageError("slices ascend, but go from ", first, " to ", last, " mm");
  // The last height is included, however the division rounds.
  const double count = std::floor(((last - first) / step) + 1e-6) + 1;
  if (count > kMaxSide) {
    throw UsageError("slices from ", first, " to ", last, " mm in steps of ", step,
                     " are over the limit of ", kMaxSide);
  }
  return SliceHeights{first, step, static_cast<int>(count)};
}

void erase_slices(Arguments& settings) {
  for (const char* key : kSliceKeys) settings.erase(key);
}

}  // namespace tomoprep
