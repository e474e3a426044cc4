#include "data/neighbourhood.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstdlib>

namespace tomoprep {
namespace {

constexpr int kRadius = kNeighbourhoodRadius;

int mirrored(int position, int length) {
  if (position >= 0 && position < length) return position;
  const int period = std::max(1, 2 * (length - 1));
  const int within = std::abs(position) % period;
  return within < length ? within : period - within;
}

/// Each row's running median, transposed.
FloatFrame row_medians(const FloatFrame& in) {
  const int width = in.size.width;
  FloatFrame out({in.size.height, width});
  tbb::parallel_for(0, in.size.height, [&](int y) {
    const auto at = [&](int x) { return in(mirrored(x, width), y); };
    std::vector<float> window;
    const auto add = [&](float value) {
      window.insert(std::ranges::lower_bound(window, value), value);
    };
    for (int x = -kRadius; x < kRadius; ++x) add(at(x));
    for (int x = 0; x < width; ++x) {
      add(at(x + kRadius));
      out(y, x) = window[kRadius];
      window.erase(std::ranges::lower_bound(window, at(x - kRadius)));
    }
  });
  return out;
}

}  // namespace

FloatFrame neighbourhood_medians(const FloatFrame& map) { return row_medians(row_medians(map)); }

bool is_neighbourhood_over(const FloatFrame& map, int x, int y, float limit) {
  const auto [width, height] = map.size;
  const bool is_inside = x >= kRadius && x + kRadius < width;
  int rows_over = 0;
  int rows_under = 0;
  for (int j = y - kRadius; rows_over <= kRadius && rows_under <= kRadius; ++j) {
    const float* row = &map(0, mirrored(j, height));
    int over = 0;
    if (is_inside) {
      for (int i = -kRadius; i <= kRadius; ++i) over += row[x + i] > limit ? 1 : 0;
    } else {
      for (int i = -kRadius; i <= kRadius; ++i) over += row[mirrored(x + i, width)] > limit ? 1 : 0;
    }
    ++(over > kRadius ? rows_over : rows_under);
  }
  return rows_over > kRadius;
}

}  // namespace tomoprep
