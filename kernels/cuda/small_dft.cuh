#pragma once

// Transforms of up to 16 points in a thread's registers.

#include "kernels/portable.hpp"

namespace tomoprep::cuda {

enum class Direction { forward, inverse };

/// Returns a times w for a forward transform, and a times the conjugate of w for an inverse one.
template <Direction kDirection>
__device__ __forceinline__ float2 twiddled(float2 a, float2 w) {
  const float sine = kDirection == Direction::forward ? w.y : -w.y;
  return {mad(a.x, w.x, -a.y * sine), mad(a.x, sine, a.y * w.x)};
}

/// Returns exp(-2 pi i k / 32), for k from 0 to 15 known at compile time.
__device__ __forceinline__ float2 root_of_32(int k) {
  constexpr float kCosines[] = {1,
                                0.980785280F,
                                0.923879533F,
                                0.831469612F,
                                0.707106781F,
                                0.555570233F,
                                0.382683432F,
                                0.195090322F,
                                0};
  return {k <= 8 ? kCosines[k] : -kCosines[16 - k], -kCosines[k <= 8 ? 8 - k : k - 8]};
}

/// Transforms the kPoints values from `first` on, in place, unscaled and in natural order. It uses
/// decimation in time, whose butterflies are all fused multiply-adds.
template <int kPoints, Direction kDirection, int kHeld>
__device__ __forceinline__ void small_dft(float2 (&values)[kHeld], int first = 0) {
  if constexpr (kPoints > 1) {
    constexpr int kHalf = kPoints / 2;
    float2 even[kHalf];
    float2 odd[kHalf];
#pragma unroll
    for (int i = 0; i < kHalf; ++i) {
      even[i] = values[first + (2 * i)];
      odd[i] = values[first + (2 * i) + 1];
    }
    small_dft<kHalf, kDirection>(even);
    small_dft<kHalf, kDirection>(odd);
    constexpr float kSign = kDirection == Direction::forward ? 1 : -1;
#pragma unroll
    for (int k = 0; k < kHalf; ++k) {
      const float2 a = even[k];
      const float2 b = odd[k];
      float2& sum = values[first + k];
      float2& difference = values[first + k + kHalf];
      if (k == 0 || 4 * k == kPoints) {
        const float2 turned = k == 0 ? b : float2{kSign * b.y, -kSign * b.x};
        sum = {a.x + turned.x, a.y + turned.y};
        difference = {a.x - turned.x, a.y - turned.y};
      } else {
        const float2 w = root_of_32(32 / kPoints * k);
        sum = {mad(b.x, w.x, mad(b.y, -kSign * w.y, a.x)),
               mad(b.y, w.x, mad(b.x, kSign * w.y, a.y))};
        difference = {mad(a.x, 2, -sum.x), mad(a.y, 2, -sum.y)};
      }
    }
  }
}

}  // namespace tomoprep::cuda
