#pragma once

// Adds one view to the voxels that a thread holds of one tile of one slice.

#include "kernels/backprojection.hpp"
#include "kernels/cuda/block.cuh"

namespace tomoprep::cuda {

/// A thread holds kVoxelRows rows of two columns, a warp apart.
inline constexpr int kVoxelRows = 8;
inline constexpr int kVoxelColumns = Backprojection::kTile.width / kWarp;
using Voxels = float[kVoxelColumns][kVoxelRows];

__device__ __forceinline__ int voxel_column(int c) { return (c * kWarp) + lane_index(); }

/// A position between two pixels.
struct Split {
  int whole;
  float part;

  /// Splits a position under 2^22 by adding a number at which floats are 1 apart. That takes a
  /// quarter of the time of the conversion instructions.
  __device__ __forceinline__ explicit Split(float position) {
    constexpr float kIntegers = 0x1.8p23F;
    const float sum = __fadd_rd(position, kIntegers);
    whole = __float_as_int(sum) - __float_as_int(kIntegers);
    part = position - (sum - kIntegers);
  }
};

/// Loads a pixel and its right neighbour from one address. The compiler would work out a second.
__device__ __forceinline__ float2 load_pair(const float* first) {
  float2 pair;
  asm("ld.global.nc.f32 %0, [%2]; ld.global.nc.f32 %1, [%2 + 4];"
      : "=&f"(pair.x), "=f"(pair.y)
      : "l"(first));
  return pair;
}

class ViewAdder {
 public:
  __device__ ViewAdder(const Backprojection& pattern, const TileShadow& shadow, const float* pixels,
                       int pitch, int first_row)
      : pattern_(pattern), shadow_(shadow), pixels_(pixels), pitch_(pitch), first_row_(first_row) {}

  /// Takes the fastest method that the shadow allows. All lanes of a warp take the same one.
  __device__ __forceinline__ void add_to(Voxels& sums) const {
    const Split top(mad(shadow_.v.along_y, static_cast<float>(first_row_), shadow_.v.start));
    const float gained = shadow_.v.along_y - 1;
    const bool is_nearly_unscaled =
        shadow_.is_separable && gained >= 0 && mad(gained, kVoxelRows - 1, top.part) <= 2;
    const bool is_whole = shadow_.cover == TileShadow::Cover::whole;
    if (is_nearly_unscaled && is_whole) return add_nearly_unscaled(top, gained, sums);
    if (shadow_.cover == TileShadow::Cover::none) return;
    if (shadow_.is_separable) return add_separable(sums);
    if (is_whole) return add_whole(sums);
    update(sums, [&](int c, int r, float sum) {
      return shadow_.add(pattern_, pixels_, pitch_, voxel_column(c), first_row_ + r, sum);
    });
  }

 private:
  /// For a shadow that is only shifted and slightly magnified, so that it gains at most one row on
  /// the thread's. Voxel row r then falls among the pixel rows r, r + 1 and r + 2, so each pixel
  /// row is interpolated along x once and stays in a register: 2.5 loads for each voxel in place
  /// of 4.
  __device__ __forceinline__ void add_nearly_unscaled(Split top, float gained, Voxels& sums) const {
    const int corner = ((shadow_.base[1] + top.whole) * pitch_) + shadow_.base[0];
#pragma unroll
    for (int c = 0; c < kVoxelColumns; ++c) {
      const Split left(
          mad(shadow_.u.along_x, static_cast<float>(voxel_column(c)), shadow_.u.start));
      const float of_right = shadow_.gain * left.part;
      const float of_left = shadow_.gain - of_right;
      const float* first = pixels_ + (corner + left.whole);
      float rows[kVoxelRows + 2];
#pragma unroll
      for (int r = 0; r < kVoxelRows + 2; ++r, first += pitch_) {
        const float2 pair = load_pair(first);
        rows[r] = mad(of_left, pair.x, of_right * pair.y);
      }
#pragma unroll
      for (int r = 0; r < kVoxelRows; ++r) {
        const float beyond_second = mad(static_cast<float>(r), gained, top.part - 1);
        const float sum = mad(__saturatef(beyond_second), rows[r + 2], sums[c][r]);
        sums[c][r] = mad(__saturatef(-beyond_second), rows[r],
                         mad(1 - absolute(beyond_second), rows[r + 1], sum));
      }
    }
  }

  /// For any shadow that is only shifted and scaled. A lane works out one row's pixels and weights
  /// for the warp.
  __device__ __forceinline__ void add_separable(Voxels& sums) const {
    const float v = shadow_.v.at(0, static_cast<float>(first_row_ + (lane_index() % kVoxelRows)));
    const TileShadow::Between y = shadow_.between(pattern_, Axis::y, v);
    const float of_row = shadow_.fade(pattern_, Axis::y, v);
    TileShadow::Between x[kVoxelColumns];
    float of_column[kVoxelColumns];
#pragma unroll
    for (int c = 0; c < kVoxelColumns; ++c) {
      const float u = shadow_.u.at(static_cast<float>(voxel_column(c)), 0);
      x[c] = shadow_.between(pattern_, Axis::x, u);
      of_column[c] = shadow_.gain * shadow_.fade(pattern_, Axis::x, u);
    }
    update(sums, [&](int c, int r, float sum) {
      const auto of_lane = [r](auto value) { return __shfl_sync(kWholeWarp, value, r); };
      const auto along_row = [&](int start) {
        const float left = __ldg(pixels_ + (start + x[c].first));
        return mad(x[c].share, __ldg(pixels_ + (start + x[c].second)) - left, left);
      };
      const float upper = along_row(of_lane(y.first * pitch_));
      const float lower = along_row(of_lane(y.second * pitch_));
      return mad(of_column[c] * of_lane(of_row), mad(of_lane(y.share), lower - upper, upper), sum);
    });
  }

  /// For any pose, where the shadow needs no test for the detector's edges.
  __device__ __forceinline__ void add_whole(Voxels& sums) const {
    const int corner = (shadow_.base[1] * pitch_) + shadow_.base[0];
    update(sums, [&](int c, int r, float sum) {
      const TileShadow::Hit at = shadow_.hit(voxel_column(c), first_row_ + r);
      const Split x(at.u);
      const Split y(at.v);
      const auto along_row = [&](const float* first) {
        const float2 pair = load_pair(first);
        return mad(x.part, pair.y - pair.x, pair.x);
      };
      const float* first = pixels_ + (corner + (y.whole * pitch_) + x.whole);
      const float upper = along_row(first);
      const float distance = pattern_.weights_by_distance ? at.inverse_w * at.inverse_w : 1;
      return mad(shadow_.gain * distance, mad(y.part, along_row(first + pitch_) - upper, upper),
                 sum);
    });
  }

  /// Replaces each sum by `add(c, r, sum)`. The loop takes two rows at a time, and rotates the sums
  /// through their registers. Unrolled, it would need more registers than the usual method.
  template <class Add>
  __device__ __forceinline__ static void update(Voxels& sums, Add add) {
    constexpr int kStep = 2;
#pragma unroll 1
    for (int first = 0; first < kVoxelRows; first += kStep) {
#pragma unroll
      for (int c = 0; c < kVoxelColumns; ++c) {
        const float done[kStep] = {add(c, first, sums[c][0]), add(c, first + 1, sums[c][1])};
#pragma unroll
        for (int r = 0; r < kVoxelRows; ++r)
          sums[c][r] = r + kStep < kVoxelRows ? sums[c][r + kStep] : done[r % kStep];
      }
    }
  }

  const Backprojection& pattern_;
  const TileShadow& shadow_;
  const float* pixels_;
  int pitch_;
  int first_row_;
};

}  // namespace tomoprep::cuda
