#include <algorithm>
#include <array>

#include "kernels/cpu/task.hpp"
#include "kernels/window_median.hpp"

namespace tomoprep::cpu {
namespace {

/// Filters the middle one of `rows`, whose halos and padding may be read.
template <int kRadius, class Rows>
void filter_row(const MedianFilter& filter, MedianFilter::Noise noise, Rows rows, int width,
                float* result) {
  constexpr int kPiece = 16;
  const auto window = [&](int x) {
    return [&rows, x](int i, int j) { return rows[j + kRadius][x + i]; };
  };
  for (int left = 0; left < width; left += kPiece) {
    // A 5 x 5 median is taken only for the few pieces that its bounds leave in doubt.
    int doubtful = 0;  // NOLINT(misc-const-correctness): it changes for a radius of 2.
    if constexpr (kRadius == 2) {
#pragma GCC unroll 1
      for (int i = 0; i < kPiece; ++i) {
        const auto at = window(left + i);
        const MedianBounds bounds = median_bounds(at);
        doubtful += filter.surely_keeps(at(0, 0), bounds.least, bounds.greatest, noise) ? 0 : 1;
      }
    }
    std::array<float, kPiece> piece{};
    std::copy_n(rows[kRadius] + left, kPiece, piece.begin());
    if (kRadius == 1 || doubtful != 0) {
#pragma GCC unroll 1
      for (int i = 0; i < kPiece; ++i)
        piece[i] = filter.choose(piece[i], window_median<kRadius>(window(left + i)), noise);
    }
    std::ranges::copy(piece, result + left);
  }
}

template <int kRadius>
Kernel prepare_window(Size size, MedianFilter filter) {
  constexpr int kSide = (2 * kRadius) + 1;
  const std::size_t pitch = size.width + kRowAlignment;
  return in_shares(size.height, 32, pitch * (kSide + 1), [=](Task& task, Share band) {
    const auto ring = [&](int y) {
      return task.scratch() + (pitch * ((y + kSide) % kSide)) + kRadius;
    };
    float* result = task.scratch() + (pitch * kSide);
    const MedianFilter::Noise noise = filter.noise_in(task.memory());
    for (int y = band.begin - kRadius; y < band.end + kRadius; ++y) {
      // Read the next row with its halo into a ring buffer of kSide rows.
      task.read_extended(y, ring(y), kRadius, Border::nearest, y >= band.begin && y < band.end);
      if (y < band.begin + kRadius) continue;
      // Take the medians along the buffer's middle row, and replace the outliers.
      std::array<const float*, kSide> rows{};
      for (int j = 0; j < kSide; ++j) rows[j] = ring(y + 1 - kSide + j);
      vectorized([=] { filter_row<kRadius>(filter, noise, rows, size.width, result); });
      // Write that row through the epilogue.
      task.write(0, y - kRadius, {result, result + size.width});
    }
  });
}

}  // namespace

Kernel prepare(const Pass& pass, const MedianFilter& pattern) {
  return pattern.radius == 1 ? prepare_window<1>(pass.input.size, pattern)
                             : prepare_window<2>(pass.input.size, pattern);
}

}  // namespace tomoprep::cpu
