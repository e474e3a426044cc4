#pragma once

#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

inline constexpr int kReduceRuns = 4;
/// The tile is tall, since the block reduction of doubles costs as much as a step of 32 rows.
inline constexpr Size kReduceTile{4 * kWarp, 8 * kReduceRuns* kWarps};

/// Runs a Pointwise pass that only measures. A block takes a tile of one view.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    reduce_tiles(const __grid_constant__ Job job, Pointwise /*pattern*/) {
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const Rect region = job.output.region();
  const int x = region.x + (job.tile_x() * kReduceTile.width) + (4 * lane_index());
  const int top = region.y + (job.tile_y() * kReduceTile.height);
  const int bottom = min(top + kReduceTile.height, region.y + region.height);
  // Each thread goes down the tile, and sums the moments of its pixels after the prologue.
  Moments own;
#pragma unroll 1
  for (int y = top + (kReduceRuns * warp_index()); y < bottom; y += kReduceRuns * kWarps) {
    Quad runs[kReduceRuns];
#pragma unroll
    for (int r = 0; r < kReduceRuns; ++r) {
      runs[r] = block.run(job.input.size, x, y + r);
      runs[r].counted = false;
    }
    read<Ops>(job.input, runs);
    if (may_have_overflowed(runs)) {
#pragma unroll
      for (int r = 0; r < kReduceRuns; ++r) check_output(runs[r], kLargestFloat);
    }
    own = own + moments_of(job.output.measure, runs);
  }
  // A block reduction gives the tile's partial sums, for merge_partials.
  const Moments total = block_sum(own);
  const int index = (((job.view() * job.tiles_y()) + job.tile_y()) * job.tiles_x()) + job.tile_x();
  if (threadIdx.x == 0) job.buffers.partials[index] = total;
}

template <class Ops>
Kernel prepare_reduce(const Pass& pass, const Pointwise& pattern) {
  return tiled(reduce_tiles<Ops>, pass, pattern,
               tiles_over(pass.output.region().size(), kReduceTile));
}

}  // namespace tomoprep::cuda
