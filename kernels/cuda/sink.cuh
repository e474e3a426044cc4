#pragma once

#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/read.cuh"
#include "kernels/cuda/write.cuh"

namespace tomoprep::cuda {

/// Sums the block's moments, always in the same order. The result is valid in thread 0.
__device__ __forceinline__ Moments block_sum(const Moments& own) {
  using Reduce = cub::BlockReduce<Moments, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Reduce(own, [](const Moments& a, const Moments& b) { return a + b; });
}

/// Returns the moments of the pixels for which `is_included(r, i)`. Squares are taken about those
/// pixels' mean, so floats suffice for them and doubles stay out of per-pixel code.
template <int kRuns, class IsIncluded>
__device__ __forceinline__ Moments moments_where(Quad (&runs)[kRuns], IsIncluded is_included) {
  Moments moments;
  float count = 0;
  float sum = 0;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (!is_included(r, i)) continue;
      count += 1;
      sum += runs[r][i];
      moments.min = at_most(moments.min, runs[r][i]);
      moments.max = at_least(moments.max, runs[r][i]);
    }
  }
  const float pivot = made_finite(__fdividef(sum, count));
  float rest = 0;
  float squares = 0;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float difference = is_included(r, i) ? runs[r][i] - pivot : 0;
      rest += difference;
      squares = mad(difference, difference, squares);
    }
  }
  moments.count = count;
  moments.sum = (moments.count * pivot) + rest;
  moments.squares = squares + (pivot * (moments.sum + rest));
  return moments;
}

/// Returns the moments of the runs' pixels that `measure` covers.
template <int kRuns>
__device__ __forceinline__ Moments moments_of(const Measure& measure, Quad (&runs)[kRuns]) {
  const Rect region = measure.region;
  bool all = !measure.excluded;
#pragma unroll
  for (const Quad& run : runs) {
    all &= run.has(3) && region.contains(run.x, run.y) && run.x + 3 < region.x + region.width;
  }
  if (all) return moments_where(runs, [](int, int) { return true; });

  unsigned included = 0;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
    const Quad& run = runs[r];
    const unsigned excluded = measure.excluded.bits(run.memory, run.view(), run.x, run.y, 4);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (run.has(i) && region.contains(run.x + i, run.y) && (excluded >> i & 1) == 0) {
        included |= 1U << ((4 * r) + i);
      }
    }
  }
  return moments_where(runs, [=](int r, int i) { return (included >> ((4 * r) + i) & 1) != 0; });
}

/// The end of a pass in which a block works on one view: epilogue, store and block reduction.
template <class Ops>
class Sink {
 public:
  __device__ Sink(const Job& job, const BlockView& block) : job_(job), block_(block) {}

  template <int kRuns>
  __device__ __forceinline__ void write(Quad (&runs)[kRuns]) {
    cuda::write<Ops>(job_.output, runs);
    if (measures()) moments_ = moments_ + moments_of(job_.output.measure, runs);
  }

  /// Writes out the block's counters and partial sums. All threads must call it. This block is
  /// number `index` of the view's `blocks`.
  __device__ __forceinline__ void end(int index, int blocks) {
    block_.end();
    if (!measures()) return;
    const Moments total = block_sum(moments_);
    if (threadIdx.x == 0) job_.buffers.partials[(block_.first() * blocks) + index] = total;
  }

  /// Ends a block of a kernel that tiled() launches.
  __device__ __forceinline__ void end() {
    end((job_.tile_y() * job_.tiles_x()) + job_.tile_x(), job_.tiles_x() * job_.tiles_y());
  }

 private:
  __device__ bool measures() const { return OpsTraits<Ops>::kMeasures && job_.output.measure; }

  const Job& job_;
  const BlockView& block_;
  Moments moments_;
};

}  // namespace tomoprep::cuda
