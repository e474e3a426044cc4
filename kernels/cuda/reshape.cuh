#pragma once

#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

/// The tile is square, so that a transposition uses the whole of each cache line that it reads.
inline constexpr Size kGatherTile{32, 4 * kThreads / 32};

/// Takes `value(x, y)` for each pixel of the block's tile, then runs the epilogue, stores and
/// measures.
template <class Ops, class Value>
__device__ __forceinline__ void gather_tile(const Job& job, const BlockView& block, Value value) {
  constexpr int kQuads = kGatherTile.width / 4;
  Quad runs[1] = {block.run(job.output.size,
                            (job.tile_x() * kGatherTile.width) + (4 * (threadIdx.x % kQuads)),
                            (job.tile_y() * kGatherTile.height) + (threadIdx.x / kQuads))};
#pragma unroll
  for (int i = 0; i < 4; ++i) runs[0][i] = runs[0].has(i) ? value(runs[0].x + i, runs[0].y) : 0;
  Sink<Ops> sink(job, block);
  sink.write(runs);
  sink.end();
}

/// Runs a Reshape. A block takes one tile of the output.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    reshape_tiles(const __grid_constant__ Job job, Reshape reshape) {
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const auto read = [&, memory = block.memory()](int x, int y) {
    return __ldg(memory.at(job.input.image, x, y));
  };
  // Gather each output pixel from its sources; run the epilogue, store and measure.
  gather_tile<Ops>(job, block,
                   [&](int x, int y) { return reshape.remap.value(job.input.size, x, y, read); });
}

template <class Ops>
Kernel prepare(const Pass& pass, const Reshape& pattern) {
  return tiled(reshape_tiles<Ops>, pass, pattern, tiles_over(pass.output.size, kGatherTile));
}

}  // namespace tomoprep::cuda
