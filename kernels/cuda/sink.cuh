#pragma once

#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/tile.cuh"

namespace tomoprep::cuda {

/// The sum over the block, in thread 0, always taken in the same order.
__device__ __forceinline__ Moments block_sum(const Moments& own) {
  using Reduce = cub::BlockReduce<Moments, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Reduce(own, [](const Moments& a, const Moments& b) { return a + b; });
}

/// The moments of the runs' pixels that `measure` covers. Squares are taken about the runs' own
/// mean, so floats suffice for them and doubles stay out of per-pixel code.
template <int kRuns>
__device__ __forceinline__ Moments moments_of(const Measure& measure, Quad (&runs)[kRuns]) {
  Moments moments;
  bool included[kRuns][4];
  float count = 0;
  float sum = 0;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
    Quad& run = runs[r];
    const auto excluded = measure.excluded ? run.read(measure.excluded) : Vector<float, 4>{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      included[r][i] = run.has(i) && measure.region.contains(run.x + i, run.y) && excluded[i] == 0;
      if (!included[r][i]) continue;
      count += 1;
      sum += run[i];
      moments.min = at_most(moments.min, run[i]);
      moments.max = at_least(moments.max, run[i]);
    }
  }
  const float pivot = made_finite(__fdividef(sum, count));
  float rest = 0;
  float squares = 0;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float difference = included[r][i] ? runs[r][i] - pivot : 0;
      rest += difference;
      squares = mad(difference, difference, squares);
    }
  }
  moments.count = count;
  moments.sum = (moments.count * pivot) + rest;
  moments.squares = squares + (pivot * (moments.sum + rest));
  return moments;
}

/// The end of a pass in which a block works on one view: epilogue, store and block reduction.
template <class Ops>
class Sink {
 public:
  __device__ Sink(const Job& job, const BlockView& block) : job_(job), block_(block) {}

  template <int kRuns>
  __device__ __forceinline__ void write(Quad (&runs)[kRuns]) {
    if constexpr (!kIsCompiled<Ops>) apply_chain<Tile::spread>(Ops{}, job_.output.epilogue, runs);
    store(job_.output, runs);
    if (job_.output.measure) moments_ = moments_ + moments_of(job_.output.measure, runs);
  }

  /// All threads call it. This block is number `index` of the view's `blocks`.
  __device__ __forceinline__ void end(int index, int blocks) {
    block_.end();
    if (!job_.output.measure) return;
    const Moments total = block_sum(moments_);
    if (threadIdx.x == 0) job_.buffers.partials[(block_.first() * blocks) + index] = total;
  }

  /// For a kernel that tiled() launches.
  __device__ __forceinline__ void end() {
    end((blockIdx.z * gridDim.y) + blockIdx.y, gridDim.y * gridDim.z);
  }

 private:
  const Job& job_;
  const BlockView& block_;
  Moments moments_;
};

}  // namespace tomoprep::cuda
