#pragma once

// Linear convolution of rows that sit in shared memory.
//
// Two rows make one complex line of M = 256 R points, where R is kRadix. Padded with zeros to 2M,
// its transform splits into two of M points: the even bins from the line itself, and the odd bins
// from the line times exp(-i pi n / M). They are done one after the other. Each is a step of radix
// R across the block and two of radix 16 within half a warp. The bins stay in the permuted order
// that these steps leave, since the inverse undoes it. A block holds 16 / R pairs of rows, so a
// thread always has 16 points.

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/small_dft.cuh"

namespace tomoprep::cuda {

template <int kRadix>
struct BlockFft {
  static_assert(kThreads == LineFilter::InBlock::kStride &&
                16 * kThreads == LineFilter::InBlock::kPoints);
  static constexpr int kLength = kRadix * kThreads;
  static constexpr int kRows = 2 * 16 / kRadix;

  alignas(16) float rows[kRows][kLength];  ///< The input, 0 beyond its end; then the result.
  float2 exchange[16][16 * 17];            ///< A pitch of 17 avoids bank conflicts.
  float2 twiddles[16][16];

  __device__ Vector<float, 4>& quad(int row, int position) {
    return reinterpret_cast<Vector<float, 4>&>(rows[row][position]);
  }

  /// Copies the radix-16 twiddle factors to shared memory. A barrier must follow.
  __device__ __forceinline__ void load_twiddles(const LineFilter::InBlock& tables,
                                                PlanMemory memory) {
    twiddles[threadIdx.x / 16][threadIdx.x % 16] = __ldg(roots(tables, memory));
  }

  /// Convolves `rows` in place. Barriers must come before and after the call. `rows` is unchanged
  /// until the first barrier inside it.
  __device__ __forceinline__ void convolve(const LineFilter::InBlock& tables, PlanMemory memory) {
    float2 points[16];
#pragma unroll
    for (int j = 0; j < 16; ++j) points[j] = {real(j), imaginary(j)};
#pragma unroll 1
    for (int odd = 0; odd < 2; ++odd) {
      if (odd) shift<Direction::forward>(points);
      across_block<Direction::forward>(points, roots(tables, memory) + kThreads, odd);
#pragma unroll
      for (int j = 0; j < 16; ++j) exchange[j][threadIdx.x] = points[j];
      __syncthreads();
      filter_in_half_warp(reinterpret_cast<const float4*>(memory.at(tables.spectrum)) +
                          (odd * 4 * kThreads));
      __syncthreads();
#pragma unroll
      for (int j = 0; j < 16; ++j) points[j] = exchange[j][threadIdx.x];
      across_block<Direction::inverse>(points, roots(tables, memory) + kThreads, odd);
      if (odd) break;
      // The even half's result waits where the input was.
#pragma unroll
      for (int j = 0; j < 16; ++j) {
        const float2 input = {real(j), imaginary(j)};
        real(j) = points[j].x;
        imaginary(j) = points[j].y;
        points[j] = input;
      }
    }
    shift<Direction::inverse>(points);
#pragma unroll
    for (int j = 0; j < 16; ++j) {
      real(j) += points[j].x;
      imaginary(j) += points[j].y;
    }
  }

 private:
  __device__ static const float2* roots(const LineFilter::InBlock& tables, PlanMemory memory) {
    return reinterpret_cast<const float2*>(memory.at(tables.twiddles)) + threadIdx.x;
  }

  /// The real and imaginary parts of the thread's point j, in `rows`.
  __device__ float& real(int j) {
    return rows[2 * (j / kRadix)][(j % kRadix * kThreads) + threadIdx.x];
  }
  __device__ float& imaginary(int j) { return (&real(j))[kLength]; }

  /// Applies the part of the odd half's factor exp(-i pi n / M) that is the same for all threads.
  template <Direction kDirection>
  __device__ __forceinline__ static void shift(float2 (&points)[16]) {
#pragma unroll
    for (int j = 0; j < 16; ++j) {
      if (j % kRadix != 0)
        points[j] = twiddled<kDirection>(points[j], root_of_32(j % kRadix * 16 / kRadix));
    }
  }

  /// Runs the step of radix R. Output k's twiddle is the thread's root to the power 2k + odd, a
  /// product of at most five entries of the table: cheaper than loading it, and than keeping it.
  template <Direction kDirection>
  __device__ __forceinline__ static void across_block(float2 (&points)[16], const float2* powers,
                                                      bool odd) {
    const auto transform = [&] {
#pragma unroll
      for (int first = 0; first < 16; first += kRadix) small_dft<kRadix, kDirection>(points, first);
    };
    if (kDirection == Direction::forward) transform();
    float2 factors[kRadix];
    factors[0] = odd ? __ldg(powers) : float2{1, 0};
#pragma unroll
    for (int k = 0; k < kRadix; ++k) {
      // The index of k's lowest set bit.
      const int bit = k % 2 != 0 ? 0 : (k % 4 != 0 ? 1 : (k % 8 != 0 ? 2 : 3));
      if (k > 0) {
        factors[k] = twiddled<Direction::forward>(factors[k & (k - 1)],
                                                  __ldg(powers + ((bit + 1) * kThreads)));
      }
#pragma unroll
      for (int j = k; j < 16; j += kRadix) points[j] = twiddled<kDirection>(points[j], factors[k]);
    }
    if (kDirection == Direction::inverse) transform();
  }

  /// Sixteen threads transform one row of `exchange`, multiply its bins by the filter's spectrum
  /// and transform it back.
  __device__ __forceinline__ void filter_in_half_warp(const float4* spectrum) {
    const int lane = threadIdx.x % 16;
    float2* row = exchange[threadIdx.x / 16];
    float2 points[16];
#pragma unroll
    for (int j = 0; j < 16; ++j) points[j] = row[(16 * j) + lane];
    step_and_transpose<Direction::forward>(points, row, lane);
    small_dft<16, Direction::forward>(points);
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      const float4 four = __ldg(spectrum + (q * kThreads) + threadIdx.x);
      const float gains[] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        points[(4 * q) + i].x *= gains[i];
        points[(4 * q) + i].y *= gains[i];
      }
    }
    step_and_transpose<Direction::inverse>(points, row, lane);
    small_dft<16, Direction::inverse>(points);
    __syncwarp();
#pragma unroll
    for (int j = 0; j < 16; ++j) row[(16 * j) + lane] = points[j];
  }

  template <Direction kDirection>
  __device__ __forceinline__ void step_and_transpose(float2 (&points)[16], float2* row, int lane) {
    small_dft<16, kDirection>(points);
    __syncwarp();
#pragma unroll
    for (int j = 0; j < 16; ++j) {
      row[(17 * j) + lane] =
          j == 0 ? points[j] : twiddled<kDirection>(points[j], twiddles[j][lane]);
    }
    __syncwarp();
#pragma unroll
    for (int j = 0; j < 16; ++j) points[j] = row[(17 * lane) + j];
  }
};

/// For the `nearest` border, adds what a line's first and last value give to its four outputs at
/// `position`.
__device__ __forceinline__ Vector<float, 4> with_ends(const LineFilter& filter, PlanMemory memory,
                                                      int position, float2 ends,
                                                      Vector<float, 4> sums) {
  if (filter.border != Border::nearest) return sums;
  const auto of_first = vector_at<4>(memory.at(filter.first_weights) + position);
  const auto of_last = vector_at<4>(memory.at(filter.last_weights) + position);
#pragma unroll
  for (int i = 0; i < 4; ++i) sums[i] = mad(ends.x, of_first[i], mad(ends.y, of_last[i], sums[i]));
  return sums;
}

}  // namespace tomoprep::cuda
