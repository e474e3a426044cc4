#include <array>

#include "kernels/cpu/task.hpp"
#include "kernels/window_median.hpp"

namespace tomoprep::cpu {
namespace {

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
      vectorized([=] {
#ifndef __clang__
#pragma GCC ivdep
#endif
        for (int x = 0; x < size.width; ++x) {
          const auto at = [&](int i, int j) { return rows[j + kRadius][x + i]; };
          result[x] = filter.choose(at(0, 0), window_median<kRadius>(at), noise);
        }
      });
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
