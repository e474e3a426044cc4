#pragma once

#include "kernels/cuda/reduce.cuh"

namespace tomoprep::cuda {

/// The runs that a thread holds: enough loads in flight to fill the memory bus, and enough pixels
/// to pay for walking the chain.
inline constexpr int kMapRuns = 4;
inline constexpr Size kMapTile{4 * kWarp, kMapRuns* kWarps};

/// Runs a Pointwise pass. A block takes a tile of one view.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    map_tiles(const __grid_constant__ Job job, Pointwise /*pattern*/) {
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const int x = (job.tile_x() * kMapTile.width) + (4 * lane_index());
  const int y = (job.tile_y() * kMapTile.height) + (kMapRuns * warp_index());
  // Each thread loads four pixels of each of its rows through the prologue, and stores them.
  Quad runs[kMapRuns];
#pragma unroll
  for (int r = 0; r < kMapRuns; ++r) runs[r] = block.run(job.input.size, x, y + r);
  read<Ops>(job.input, runs);
  store(job.output, runs);
  block.end();
}

/// Loads, processes and stores the four pixels at (x, y) in `kRuns` views, from `first` on.
template <class Ops, int kRuns, class Block>
__device__ __forceinline__ void map_views(const Job& job, const Block& block, int x, int y,
                                          int first) {
  Quad runs[kRuns];
#pragma unroll
  for (int r = 0; r < kRuns; ++r) runs[r] = block.run(job.input.size, x, y, first + r);
  read<Ops, Tile::stacked>(job.input, runs);
  store(job.output, runs);
}

template <class Ops>
inline constexpr int kStackBlocks = OpsTraits<Ops>::kCompiled ? tuned_blocks(4) : 2;

/// Runs a Pointwise pass. A thread takes four pixels through `views_each` views in order, so maps
/// and state come from memory once for those.
template <class Ops>
__global__ void __launch_bounds__(kThreads, kStackBlocks<Ops>)
    map_stacks(const __grid_constant__ Job job, int views_each) {
  BlockViews<kMaxLaunchViews> block;
  if (!block.begin(job.buffers, blockIdx.y * views_each, views_each)) return;
  const int quads_in_row = divide_up(job.input.size.width, 4);
  const int quad = (blockIdx.x * kThreads) + threadIdx.x;
  const int x = 4 * (quad % quads_in_row);
  const int y = quad / quads_in_row;
  if (y < job.input.size.height) {
    int view = 0;
    // Take the views kMapRuns at a time, so that their loads are in flight together.
#pragma unroll 1
    for (; view + kMapRuns <= block.count(); view += kMapRuns) {
      map_views<Ops, kMapRuns>(job, block, x, y, view);
    }
    // Take the remaining views one by one.
#pragma unroll 1
    for (; view < block.count(); ++view) map_views<Ops, 1>(job, block, x, y, view);
  }
  block.end();
}

template <class Ops>
Kernel prepare_map(const Pass& pass, const Pointwise& pattern) {
  const Size size = pass.input.size;
  const Kernel tiles = tiled(map_tiles<Ops>, pass, pattern, tiles_over(size, kMapTile));
  const Chain& chain = pass.input.prologue;
  if (!chain.stands_alone && !chain.reads_maps) return tiles;
  const int stacks = divide_up(divide_up(size.width, 4) * size.height, kThreads);
  return {.launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
    if (views < kMapRuns && !pass.input.prologue.stands_alone)
      return tiles.launch(buffers, views, stream);
    // A small frame has too few pixels to fill the GPU, so its views go side by side if they may.
    constexpr int kFewBlocks = 256;
    const int each = stacks < kFewBlocks && !pass.input.prologue.has_state ? 1 : views;
    launch(map_stacks<Ops>, dim3(stacks, views / each), {kThreads}, stream,
           Job{buffers, pass.input, pass.output}, each);
  }};
}

template <class Ops>
Kernel prepare(const Pass& pass, const Pointwise& pattern) {
  if (pass.output.measure) return prepare_reduce<Ops>(pass, pattern);
  return prepare_map<Ops>(pass, pattern);
}

}  // namespace tomoprep::cuda
