#pragma once

#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

/// The runs that a thread holds: enough loads in flight to fill the memory bus, and enough pixels
/// to pay for walking the chain.
inline constexpr int kMapRuns = 4;
inline constexpr Size kMapTile{4 * kWarp, kMapRuns* kWarps};

/// A block takes a tile of one view.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    map_tiles(const __grid_constant__ Job job, Pointwise /*core*/) {
  BlockView block;
  if (!block.begin(job.buffers, blockIdx.x)) return;
  const Rect region = job.output.region();
  const int x = region.x + (blockIdx.y * kMapTile.width) + (4 * lane_index());
  const int y = region.y + (blockIdx.z * kMapTile.height) + (kMapRuns * warp_index());
  Quad runs[kMapRuns];
#pragma unroll
  for (int r = 0; r < kMapRuns; ++r) {
    runs[r] = block.run(job.input.size, x, y + r);
    runs[r].counted = job.output.place != Place::none;
  }
  read<Ops>(job.input, runs);
  Sink<Ops> sink(job, block);
  sink.write(runs);
  sink.end();
}

template <class Ops, int kRuns, class Block>
__device__ __forceinline__ void map_views(const Job& job, const Block& block, int x, int y,
                                          int first) {
  Quad runs[kRuns];
#pragma unroll
  for (int r = 0; r < kRuns; ++r) runs[r] = block.run(job.input.size, x, y, first + r);
  read<Ops, Tile::stacked>(job.input, runs);
  store(job.output, runs);
}

/// A thread takes four pixels through all views in order, so maps and state come from memory once.
template <class Ops>
__global__ void __launch_bounds__(kThreads) map_stacks(const __grid_constant__ Job job) {
  BlockViews<kMaxLaunchViews> block;
  if (!block.begin(job.buffers, 0)) return;
  const int quads_in_row = divide_up(job.input.size.width, 4);
  const int quad = (blockIdx.x * kThreads) + threadIdx.x;
  const int x = 4 * (quad % quads_in_row);
  const int y = quad / quads_in_row;
  if (y < job.input.size.height) {
    int view = 0;
#pragma unroll 1
    for (; view + kMapRuns <= block.count(); view += kMapRuns) {
      map_views<Ops, kMapRuns>(job, block, x, y, view);
    }
#pragma unroll 1
    for (; view < block.count(); ++view) map_views<Ops, 1>(job, block, x, y, view);
  }
  block.end();
}

template <class Ops>
Kernel prepare_map(const Pass& pass, const Pointwise& core) {
  const Rect region = pass.output.region();
  const Kernel tiles = tiled(map_tiles<Ops>, pass, core, tiles_over(region.size(), kMapTile));
  if (pass.output.measure) return tiles;
  const int stacks = divide_up(divide_up(region.width, 4) * region.height, kThreads);
  return {.launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
    if (views < kMapRuns && !pass.input.prologue.stands_alone)
      return tiles.launch(buffers, views, stream);
    launch(map_stacks<Ops>, stacks, {kThreads}, stream, Job{buffers, pass.input, pass.output});
  }};
}

template <class Ops>
Kernel prepare(const Pass& pass, const Pointwise& core) {
  return with_best_fit<Ops>(CommonChains<Ops, Pointwise>{}, pass,
                            [&]<class Fit>(Fit) { return prepare_map<Fit>(pass, core); });
}

}  // namespace tomoprep::cuda
