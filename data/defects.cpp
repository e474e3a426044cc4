#include "data/defects.hpp"

#include <algorithm>

#include "base/order_statistics.hpp"

namespace tomoprep {
namespace {

Point point(int x, int y) { return {static_cast<std::uint16_t>(x), static_cast<std::uint16_t>(y)}; }

}  // namespace

Repairs find_repairs(const Mask& bad, const Mask& outside, int max_radius) {
  const auto is_outside = [&](int x, int y) { return !outside.empty() && outside(x, y) != 0; };
  const auto is_good = [&](int x, int y) {
    return bad.size.contains(x, y) && bad(x, y) == 0 && !is_outside(x, y);
  };
  Repairs repairs;
  repairs.first.push_back(0);
  for (int y = 0; y < bad.size.height; ++y) {
    for (int x = 0; x < bad.size.width; ++x) {
      if (bad(x, y) == 0) continue;
      const auto take = [&](int i, int j) { repairs.sources.push_back(point(i, j)); };
      if (nearest_ring(x, y, max_radius, is_good, take)) {
        repairs.targets.push_back(point(x, y));
        repairs.first.push_back(static_cast<std::uint32_t>(repairs.sources.size()));
      } else if (!is_outside(x, y)) {
        ++repairs.unrepaired;
      }
    }
  }
  return repairs;
}

void Repairs::apply(FloatFrame& frame) const {
  std::vector<float> values;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    values.clear();
    for (std::uint32_t k = first[i]; k < first[i + 1]; ++k) {
      values.push_back(frame(sources[k].x, sources[k].y));
    }
    frame(targets[i].x, targets[i].y) =
        median_of_few(values.data(), static_cast<int>(values.size()));
  }
}

Mask either(Mask a, const Mask& b) {
  if (a.empty()) return b;
  for (std::size_t i = 0; i < b.pixels.size(); ++i) a.pixels[i] |= b.pixels[i];
  return a;
}

}  // namespace tomoprep
