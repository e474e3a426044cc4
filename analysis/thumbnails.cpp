#include "analysis/thumbnails.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/order_statistics.hpp"
#include "base/rounding.hpp"

namespace tomoprep {
namespace {

/// A bin of 8 still shows a shift of one pixel. Thumbnails keep 128 pixels a side where they can,
/// and have at most 1024.
int bin_for(Size frame) {
  const auto [shorter, longer] = std::minmax(frame.width, frame.height);
  return std::max(std::clamp(shorter / 128, 1, 8), divide_up(longer, 1024));
}

}  // namespace

Thumbnails::Thumbnails(Size frame, const CalibrationMaps& maps)
    : frame_(frame), bin_(bin_for(frame)) {
  const auto of_map = [&](const FloatFrame& map) {
    return binned(DType::float32, reinterpret_cast<const std::byte*>(map.pixels.data()));
  };
  if (!maps.dark.empty()) dark_ = of_map(maps.dark);
  if (maps.flat.empty() && !maps.flat_of_view) return;
  gain_ = of_map(maps.flat.empty() ? maps.flat_of_view(0) : maps.flat);
  if (!dark_.empty())
    std::ranges::transform(gain_.pixels, dark_.pixels, gain_.pixels.begin(), std::minus());
  const auto least = static_cast<float>(std::max(0.0, quantile(gain_.pixels, 0.98) / 10));
  for (float& value : gain_.pixels) value = value > least ? 1 / value : 0;
}

FloatFrame Thumbnails::of(DType type, std::span<const std::byte> samples) const {
  FloatFrame small = binned(type, samples.data());
  for (std::size_t i = 0; i < small.pixels.size(); ++i) {
    if (!dark_.empty()) small.pixels[i] -= dark_.pixels[i];
    if (!gain_.empty()) small.pixels[i] *= gain_.pixels[i];
  }
  return small;
}

FloatFrame Thumbnails::binned(DType type, const std::byte* samples) const {
  const Size cell{std::min(bin_, frame_.width), std::min(bin_, frame_.height)};
  FloatFrame small({frame_.width / cell.width, frame_.height / cell.height});
  std::vector<float> row(frame_.width);
  std::vector<float> sums(frame_.width);
  const float weight = 1 / static_cast<float>(cell.pixels());
  for (int y = 0; y < small.size.height; ++y) {
    std::ranges::fill(sums, 0.0F);
    for (int line = y * cell.height; line < (y + 1) * cell.height; ++line) {
      const std::byte* first = samples + (line * row.size() * size_of(type));
      if (type == DType::uint16) {  // Most panels' counts, which need no copy and no test.
        const auto* counts = reinterpret_cast<const std::uint16_t*>(first);
        for (std::size_t x = 0; x < row.size(); ++x) sums[x] += static_cast<float>(counts[x]);
        continue;
      }
      to_float(type, first, row);
      for (std::size_t x = 0; x < row.size(); ++x) sums[x] += std::abs(row[x]) < 1e30F ? row[x] : 0;
    }
    for (int x = 0; x < small.size.width; ++x) {
      const float* first = &sums[static_cast<std::size_t>(x) * cell.width];
      small(x, y) = weight * std::accumulate(first, first + cell.width, 0.0F);
    }
  }
  return small;
}

}  // namespace tomoprep
