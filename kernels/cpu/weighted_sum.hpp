#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "kernels/cpu/simd.hpp"
#include "kernels/portable.hpp"

namespace tomoprep::cpu {

/// The pixels that are summed at a time, in vector registers.
inline constexpr int kSumBlock = 64;

/// Computes out[i] = sum over k of taps[k] row(k)[i]. `width` is a multiple of kSumBlock.
template <class Row>
void weighted_sum(std::span<const float> taps, Row row, int width, float* out) {
  vectorized([&] {
    for (int x = 0; x < width; x += kSumBlock) {
      std::array<float, kSumBlock> sums{};
      for (int k = 0; k < std::ssize(taps); ++k) {
        const float* values = row(k) + x;
        const float tap = taps[k];
        for (int i = 0; i < kSumBlock; ++i) sums[i] = mad(tap, values[i], sums[i]);
      }
      std::ranges::copy(sums, out + x);
    }
  });
}

}  // namespace tomoprep::cpu
