#include <algorithm>
#include <array>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

constexpr int kReach = NonLocalMeans::kReach;
constexpr int kBandRows = 32;
/// The columns that are filtered together, few enough for their sums to stay in the L1 cache.
constexpr int kTileColumns = 64;

using Row = std::array<float, kTileColumns>;
using Tile = std::array<Row, kBandRows>;

/// Adds the neighbours at one offset to a tile's sums. `own` is the tile's first transformed pixel,
/// and `other` that pixel's neighbour.
void add_neighbours(const float* own, const float* other, std::ptrdiff_t pitch, int rows,
                    Tile& __restrict sums, Tile& __restrict weights) {
  std::array<Row, kBandRows + 2> across;
  for (int y = -1; y <= rows; ++y) {
    const float* a = own + (y * pitch);
    const float* b = other + (y * pitch);
#pragma GCC unroll 1
    for (int x = 0; x < kTileColumns; ++x) {
      const auto squared = [&](int i) { return (a[i] - b[i]) * (a[i] - b[i]); };
      across[y + 1][x] = squared(x - 1) + squared(x) + squared(x + 1);
    }
  }
  for (int y = 0; y < rows; ++y) {
#pragma GCC unroll 1
    for (int x = 0; x < kTileColumns; ++x) {
      const float weight = NonLocalMeans::weight(across[y][x] + across[y + 1][x] +
                                                 across[y + 2][x] - NonLocalMeans::kExpected);
      // Differences keep the digits that a sum of large values would lose.
      sums[y][x] = mad(weight, other[(y * pitch) + x] - own[(y * pitch) + x], sums[y][x]);
      weights[y][x] += weight;
    }
  }
}

/// Replaces a tile of `pixels` by its result. `transformed` has the same layout.
void filter_tile(const NonLocalMeans& filter, NonLocalMeans::Noise noise, const float* transformed,
                 float* __restrict pixels, std::ptrdiff_t pitch, int rows) {
  constexpr int kSearch = NonLocalMeans::kSearch;
  Tile sums{};
  Tile weights{};
  for (int j = -kSearch; j <= kSearch; ++j) {
#pragma GCC unroll 1
    for (int i = -kSearch; i <= kSearch; ++i)
      add_neighbours(transformed, transformed + (j * pitch) + i, pitch, rows, sums, weights);
  }
  for (int y = 0; y < rows; ++y) {
#pragma GCC unroll 1
    for (int x = 0; x < kTileColumns; ++x) {
      const std::ptrdiff_t at = (y * pitch) + x;
      pixels[at] = filter.blend(pixels[at], transformed[at] + (sums[y][x] / weights[y][x]), noise);
    }
  }
}

}  // namespace

Kernel prepare(const Pass& pass, const NonLocalMeans& pattern) {
  const Size size = pass.input.size;
  const std::ptrdiff_t pitch = round_up(size.width, kTileColumns) + kRowAlignment;
  const std::ptrdiff_t floats = pitch * (kBandRows + (2 * kReach));
  return in_shares(size.height, kBandRows, 2 * floats, [=](Task& task, Share band) {
    float* pixels = task.scratch() + (kReach * pitch) + kReach;
    const float* transformed = pixels + floats;
    const NonLocalMeans::Noise noise = pattern.noise_in(task.memory());
    // Read the band with its halo, and transform it.
    for (int y = -kReach; y < band.size() + kReach; ++y) {
      float* row = pixels + (y * pitch);
      task.read_extended(band.begin + y, row, kReach, Border::reflect, y >= 0 && y < band.size());
      std::fill(row + size.width + kReach, row + pitch - kReach, 0.0F);
      vectorized([=] {
        const float per_photon = 1 / noise.photon;
        for (int x = -kReach; x < pitch - kReach; ++x)
          row[floats + x] = NonLocalMeans::transformed(row[x], per_photon, noise);
      });
    }
    // Filter it tile by tile, and write its rows through the epilogue.
    for (int left = 0; left < size.width; left += kTileColumns) {
      vectorized([=] {
        filter_tile(pattern, noise, transformed + left, pixels + left, pitch, band.size());
      });
    }
    for (int y = 0; y < band.size(); ++y)
      task.write(0, band.begin + y, std::span(pixels + (y * pitch), size.width));
  });
}

}  // namespace tomoprep::cpu
