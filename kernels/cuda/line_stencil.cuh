#pragma once

#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

/// 32 lines in shared memory, each with kLength outputs and a halo at both ends. While filtering, a
/// lane has one line and a warp 32 of its outputs.
template <Axis kAxis>
class LineStrip {
 public:
  static constexpr int kLength = kWarps * kWarp;
  /// The outputs that a thread sums at a time, and the taps in one turn of its loop.
  static constexpr int kGroup = 16;
  static constexpr int kRuns = 4;
  static constexpr int kMostTaps = round_up((2 * LineStencil::kMaxRadius) + 1, kGroup);

  __device__ LineStrip(const Job& job, int radius)
      : halo_(halo_for(radius)),
        first_line_((kAxis == Axis::x ? job.tile_y() : job.tile_x()) * kWarp),
        first_output_((kAxis == Axis::x ? job.tile_x() : job.tile_y()) * kLength) {}

  static constexpr int halo_for(int radius) { return round_up(radius, kGroup); }
  /// Rows have an odd pitch, so that a warp's lines are in different banks.
  static constexpr int pitch_for(int halo) { return kLength + (2 * halo) + 1; }

  [[nodiscard]] __device__ int halo() const { return halo_; }
  [[nodiscard]] __device__ int first_output() const { return first_output_; }

  /// The pixel of a line at `position`, which counts from the first output.
  __device__ float& at(int line, int position) const {
    extern __shared__ float4 dynamic[];
    float* pixels = &dynamic[0].x;
    return kAxis == Axis::x ? pixels[(line * pitch_for(halo_)) + halo_ + position]
                            : pixels[((halo_ + position) * kWarp) + line];
  }

  /// A warp moves a *piece* of 32 columns and 16 rows at a time, from `origin` on along the lines.
  /// These are the line and position of the thread's run r in it.
  struct Spot {
    int line;
    int position;
  };
  __device__ static Spot spot(int piece, int origin, int r) {
    const int column = 4 * (lane_index() % 8);
    const int row = (lane_index() / 8) + (4 * r);
    if (kAxis == Axis::y) return {column, origin + (16 * piece) + row};
    return {(16 * (piece % 2)) + row, origin + (32 * (piece / 2)) + column};
  }
  __device__ Quad run(const BlockView& block, Size size, Spot at) const {
    const int line = first_line_ + at.line;
    const int position = first_output_ + at.position;
    return kAxis == Axis::x ? block.run(size, position, line) : block.run(size, line, position);
  }
  __device__ __forceinline__ void put(Spot to, const Vector<float, 4>& values) const {
    if constexpr (kAxis == Axis::y) {
      reinterpret_cast<Vector<float, 4>&>(at(to.line, to.position)) = values;
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) at(to.line, to.position + i) = values[i];
    }
  }
  __device__ __forceinline__ Vector<float, 4> get(Spot from) const {
    const float* first = &at(from.line, from.position);
    if (kAxis == Axis::y) return *reinterpret_cast<const Vector<float, 4>*>(first);
    return {{first[0], first[1], first[2], first[3]}};
  }

  /// Fills the halo's and the outputs' positions that are beyond the lines' ends.
  __device__ __forceinline__ void extend(const LineStencil& stencil, int length) const {
#pragma unroll 1
    for (int n = warp_index(); n < 2 * stencil.radius; n += kWarps) {
      const int beyond = n % 2 == 0 ? -1 - (n / 2) : length + (n / 2);
      const int position = beyond - first_output_;
      if (position < -halo_ || position >= kLength + halo_) continue;
      const int source = source_position(beyond, length, stencil.border);
      at(lane_index(), position) = source < 0 ? 0 : at(lane_index(), source - first_output_);
    }
  }

  /// Sums kGroup outputs of the thread's line, from `first` on. Their pixels slide through
  /// registers, so a tap costs one load for kGroup multiplications.
  __device__ __forceinline__ void filter(const float* taps, int radius, int first,
                                         float (&sums)[kGroup]) const {
    constexpr int kStep = kAxis == Axis::x ? 1 : kWarp;
    const float* next = &at(lane_index(), first - radius);
    float window[kGroup];
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      sums[i] = 0;
      if (i + 1 < kGroup) window[i] = next[i * kStep];
    }
    const auto take = [&](int count) {
#pragma unroll
      for (int k = 0; k < kGroup; ++k) {
        if (k >= count) break;
        window[(k + kGroup - 1) % kGroup] = next[(k + kGroup - 1) * kStep];
        const float tap = reinterpret_cast<const Vector<float, 4>*>(taps)[k / 4][k % 4];
#pragma unroll
        for (int i = 0; i < kGroup; ++i) sums[i] = mad(tap, window[(k + i) % kGroup], sums[i]);
      }
    };
    int left = (2 * radius) + 1;
#pragma unroll 1
    for (; left >= kGroup; left -= kGroup, taps += kGroup, next += kGroup * kStep) take(kGroup);
    take(left);
  }

 private:
  int halo_;
  int first_line_;
  int first_output_;
};

/// Runs a LineStencil. A block takes one LineStrip of one view.
template <class Ops, Axis kAxis>
__global__ void __launch_bounds__(kThreads, tuned_blocks(4))
    line_stencil(const __grid_constant__ Job job, const __grid_constant__ LineStencil stencil) {
  using Strip = LineStrip<kAxis>;
  __shared__ alignas(16) float taps[Strip::kMostTaps];
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const Size size = job.input.size;
  const Strip strip(job, stencil.radius);
  const int length = size.along(kAxis);
  // Load the taps, and the strip with its halo through the prologue, into shared memory.
  static_assert(Strip::kMostTaps <= kThreads);
  if (static_cast<int>(threadIdx.x) <= 2 * stencil.radius)
    taps[threadIdx.x] = block.memory().at(stencil.taps)[threadIdx.x];
#pragma unroll 1
  for (int piece = warp_index(); piece < (Strip::kLength + (2 * strip.halo())) / 16;
       piece += kWarps) {
    Quad runs[Strip::kRuns];
#pragma unroll
    for (int r = 0; r < Strip::kRuns; ++r) {
      const auto spot = Strip::spot(piece, -strip.halo(), r);
      runs[r] = strip.run(block, size, spot);
      runs[r].counted = static_cast<unsigned>(spot.position) < Strip::kLength;
    }
    read<Ops>(job.input, runs);
#pragma unroll
    for (int r = 0; r < Strip::kRuns; ++r)
      strip.put(Strip::spot(piece, -strip.halo(), r), runs[r].values);
  }
  __syncthreads();
  // At the lines' ends, extend them by the border rule.
  const int outputs = length - strip.first_output();
  if (strip.first_output() == 0 || outputs < Strip::kLength + stencil.radius) {
    strip.extend(stencil, length);
    __syncthreads();
  }
  // Each thread filters 32 outputs of its line, which then replace their pixels.
  const int first = warp_index() * kWarp;
  float sums[2][Strip::kGroup] = {};
  if (first < outputs) {
    strip.filter(taps, stencil.radius, first, sums[0]);
    strip.filter(taps, stencil.radius, first + Strip::kGroup, sums[1]);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kWarp; ++i)
    strip.at(lane_index(), first + i) = sums[i / Strip::kGroup][i % Strip::kGroup];
  __syncwarp();
  // Each warp takes its own outputs through the epilogue, and stores and measures them.
  Sink<Ops> sink(job, block);
#pragma unroll 1
  for (int piece = 0; piece < 2 && first < outputs; ++piece) {
    Quad runs[Strip::kRuns];
#pragma unroll
    for (int r = 0; r < Strip::kRuns; ++r) {
      const auto spot = Strip::spot(piece, first, r);
      runs[r] = strip.run(block, size, spot);
      runs[r].values = strip.get(spot);
    }
    sink.write(runs);
  }
  sink.end();
}

template <class Ops, Axis kAxis>
Kernel prepare_line_stencil(const Pass& pass, const LineStencil& pattern) {
  using Strip = LineStrip<kAxis>;
  const auto bytes = [](int radius) {
    return static_cast<int>(sizeof(float)) * kWarp * Strip::pitch_for(Strip::halo_for(radius));
  };
  reserve_shared(line_stencil<Ops, kAxis>, bytes(LineStencil::kMaxRadius));
  const Size tile = kAxis == Axis::x ? Size{Strip::kLength, kWarp} : Size{kWarp, Strip::kLength};
  return tiled(line_stencil<Ops, kAxis>, pass, pattern, tiles_over(pass.input.size, tile),
               bytes(pattern.radius));
}

template <class Ops>
Kernel prepare(const Pass& pass, const LineStencil& pattern) {
  return pattern.axis == Axis::x ? prepare_line_stencil<Ops, Axis::x>(pass, pattern)
                                 : prepare_line_stencil<Ops, Axis::y>(pass, pattern);
}

}  // namespace tomoprep::cuda
