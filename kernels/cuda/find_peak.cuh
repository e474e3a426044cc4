#pragma once

#include "kernels/cuda/read.cuh"

namespace tomoprep::cuda {

/// As many pixels as a block can add up in 32 bits.
inline constexpr Size kHistogramTile{4 * kWarp, (1 << (32 - Histogram::kRestBits)) / (4 * kWarp)};

template <class Ops>
__global__ void __launch_bounds__(kThreads)
    count_values(const __grid_constant__ Job job, const __grid_constant__ FindPeak find) {
  __shared__ unsigned counts[Histogram::kBins];
  __shared__ unsigned rests[Histogram::kBins];
  for (int bin = threadIdx.x; bin < Histogram::kBins; bin += kThreads) counts[bin] = rests[bin] = 0;
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const int x =
      (find.region.x / 4 * 4) + (job.tile_x() * kHistogramTile.width) + (4 * lane_index());
  const int top = find.region.y + (job.tile_y() * kHistogramTile.height);
  const int bottom = min(top + kHistogramTile.height, find.region.y + find.region.height);
  for (int y = top + warp_index(); y < bottom; y += kWarps) {
    Quad runs[1] = {block.run(job.input.size, x, y)};
    Quad& run = runs[0];
    run.counted = false;
    read<Ops>(job.input, runs);
    const auto excluded = find.excluded ? run.read(find.excluded) : Vector<float, 4>{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (!find.region.contains(x + i, y) || excluded[i] != 0) continue;
      atomicAdd(&counts[Histogram::bin_of(run[i])], 1);
      atomicAdd(&rests[Histogram::bin_of(run[i])], Histogram::rest_of(run[i]));
    }
  }
  __syncthreads();
  Histogram& all = *block.memory().at(find.histogram);
  for (int bin = threadIdx.x; bin < Histogram::kBins; bin += kThreads) {
    if (counts[bin] == 0) continue;
    atomicAdd(&all.counts[bin], counts[bin]);
    atomicAdd(&all.rests[bin], rests[bin]);
  }
}

static __global__ void __launch_bounds__(kThreads)
    search_histogram(Buffers buffers, FindPeak find) {
  const Memory memory = buffers.memory(blockIdx.x);
  Histogram& all = *memory.at(find.histogram);
  if (threadIdx.x == 0) *memory.at(find.result) = all.brightest_peak();
  __syncthreads();
  for (int bin = threadIdx.x; bin < Histogram::kBins; bin += kThreads)
    all.rests[bin] = all.counts[bin] = 0;
}

template <class Ops>
Kernel prepare(const Pass& pass, const FindPeak& core) {
  const Size area{core.region.width + (core.region.x % 4), core.region.height};
  const Kernel counting = tiled(count_values<Ops>, pass, core, tiles_over(area, kHistogramTile));
  return {.launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
    counting.launch(buffers, views, stream);
    launch(search_histogram, views, {kThreads}, stream, buffers, core);
  }};
}

}  // namespace tomoprep::cuda
