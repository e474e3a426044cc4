#pragma once

#include "kernels/cuda/stencil.cuh"
#include "kernels/window_median.hpp"

namespace tomoprep::cuda {

using WindowTile = StencilTile<4>;

/// Runs a MedianFilter. A block takes a tile of one view.
template <class Ops, int kRadius>
__global__ void __launch_bounds__(
    kThreads, tuned_blocks(std::is_same_v<Ops, Compiled<float>>&& kRadius == 1 ? 5 : 3))
    median_tiles(const __grid_constant__ Job job, MedianFilter filter) {
  __shared__ WindowTile tile;
  __shared__ Vector<float, 2> noise;
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  // Load the noise allowance, and the tile with its halo, into shared memory.
  if (threadIdx.x == 0) noise = bits_as<Vector<float, 2>>(filter.noise_in(block.memory()));
  tile.load<Ops>(job, block, Border::nearest, kRadius);
  tile.extend_rows(job, Border::nearest);
  __syncthreads();

  // Each thread takes the medians around its 4 x 4 pixels, and replaces the outliers.
  Quad runs[WindowTile::kRowsPerWarp];
  WindowTile::place(job, block, runs);
  const int lane = WindowTile::is_inner_lane() ? lane_index() : 1;
  const float* first = tile.quads[4 + (warp_index() * WindowTile::kRowsPerWarp)][lane].lanes;
  unsigned doubtful = 0;
#pragma unroll
  for (int r = 0; r < WindowTile::kRowsPerWarp; ++r) {
    const float* quad = first + (r * WindowTile::kColumns);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      // Every other window is mirrored, so that neighbours start on the same pair and share that
      // work.
      const auto at = [&](int i, int j) {
        return quad[((r % 2 == 0 ? j : -j) * WindowTile::kColumns) + k + (k % 2 == 0 ? i : -i)];
      };
      const MedianFilter::Noise own{noise[0], noise[1]};
      if constexpr (kRadius == 1) {
        runs[r][k] = filter.choose(at(0, 0), window_median<1>(at), own);
      } else {
        runs[r][k] = at(0, 0);
        const auto [least, greatest] = median_bounds(at);
        doubtful |= filter.surely_keeps(at(0, 0), least, greatest, own) ? 0 : 1U << ((4 * r) + k);
      }
    }
  }
  // A 5 x 5 median is taken only for the few pixels that its bounds leave in doubt.
#pragma unroll 1
  for (; doubtful != 0; doubtful &= doubtful - 1) {
    const int index = __ffs(doubtful) - 1;
    const float* centre = first + (index / 4 * WindowTile::kColumns) + (index % 4);
    const auto at = [&](int i, int j) { return centre[(j * WindowTile::kColumns) + i]; };
    const float chosen = filter.choose(*centre, window_median<2>(at), {noise[0], noise[1]});
#pragma unroll
    for (int n = 0; n < 4 * WindowTile::kRowsPerWarp; ++n)
      runs[n / 4][n % 4] = n == index ? chosen : runs[n / 4][n % 4];
  }
  // Run the epilogue, store and measure.
  Sink<Ops> sink(job, block);
  sink.write(runs);
  sink.end();
}

template <class Ops, int kRadius>
Kernel prepare_median(const Pass& pass, const MedianFilter& pattern) {
  return tiled(median_tiles<Ops, kRadius>, pass, pattern,
               tiles_over(pass.input.size, WindowTile::kInner));
}

template <class Ops>
Kernel prepare(const Pass& pass, const MedianFilter& pattern) {
  return pattern.radius == 1 ? prepare_median<Ops, 1>(pass, pattern)
                             : prepare_median<Ops, 2>(pass, pattern);
}

}  // namespace tomoprep::cuda
