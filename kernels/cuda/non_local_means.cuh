#pragma once

#include "kernels/cuda/stencil.cuh"

namespace tomoprep::cuda {

using SearchTile = StencilTile<NonLocalMeans::kReach>;

/// The weighted sums of a thread's 4 x 4 pixels.
struct NeighbourSums {
  static constexpr int kSearch = NonLocalMeans::kSearch;
  static constexpr int kRows = SearchTile::kRowsPerWarp;

  float values[kRows][4] = {};
  float weights[kRows][4] = {};

  /// Adds the seven neighbours that lie `down` rows below each pixel. `own` is the thread's first
  /// quad in the tile. Rows pass through registers once, and neighbouring patches share their sums.
  __device__ __forceinline__ void add_row(const Vector<float, 4>* own, int down) {
    float last[(2 * kSearch) + 1][4];      // The row before's squared differences, three abreast.
    float last_two[(2 * kSearch) + 1][4];  // The same of the two rows before.
    Vector<float, 4> before[3];
#pragma unroll
    for (int y = -1; y <= kRows; ++y) {
      const Vector<float, 4>* row = own + (y * kWarp);
      const float centre[6] = {row[-1][3], row[0][0], row[0][1], row[0][2], row[0][3], row[1][0]};
      const Vector<float, 4> other[3] = {row[(down * kWarp) - 1], row[down * kWarp],
                                         row[(down * kWarp) + 1]};
#pragma unroll
      for (int n = 0; n <= 2 * kSearch; ++n) {
        float d[6];
#pragma unroll
        for (int i = 0; i < 6; ++i) d[i] = centre[i] - other[(n + i) / 4][(n + i) % 4];
        constexpr float kThird = -NonLocalMeans::kExpected / 3;
        const float left = mad(d[1], d[1], mad(d[2], d[2], kThird));
        const float right = mad(d[3], d[3], mad(d[4], d[4], kThird));
        const float across[4] = {mad(d[0], d[0], left), mad(d[3], d[3], left),
                                 mad(d[2], d[2], right), mad(d[5], d[5], right)};
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          if (y >= 1) {
            const float weight = NonLocalMeans::weight(last_two[n][i] + across[i]);
            const float value = before[(n + i + 1) / 4][(n + i + 1) % 4];
            values[y - 1][i] = mad(weight, value, values[y - 1][i]);
            weights[y - 1][i] += weight;
          }
          if (y >= 0) last_two[n][i] = last[n][i] + across[i];
          last[n][i] = across[i];
        }
      }
#pragma unroll
      for (int q = 0; q < 3; ++q) before[q] = other[q];
    }
  }
};

/// Runs a NonLocalMeans. A block takes a tile of one view.
template <class Ops>
__global__ void __launch_bounds__(kThreads, 2)
    denoise_tiles(const __grid_constant__ Job job, const __grid_constant__ NonLocalMeans filter) {
  __shared__ SearchTile pixels;
  __shared__ SearchTile transformed;
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  // Load the tile with its halo into shared memory. Each warp transforms the rows that it loaded.
  pixels.load<Ops>(job, block, Border::reflect);
  pixels.extend_rows(job, Border::reflect);
  {
    const NonLocalMeans::Noise noise = filter.noise_in(block.memory());
    const float per_photon = 1 / noise.photon;
#pragma unroll 1
    for (int row = warp_index(); row < SearchTile::kRows; row += kWarps) {
      Vector<float, 4> quad = pixels.quads[row][lane_index()];
#pragma unroll
      for (float& value : quad.lanes) value = NonLocalMeans::transformed(value, per_photon, noise);
      transformed.quads[row][lane_index()] = quad;
    }
  }
  __syncthreads();

  // Each thread weighs the 7 x 7 neighbours of its 4 x 4 pixels, a row of neighbours at a time.
  const int lane = SearchTile::is_inner_lane() ? lane_index() : 1;
  const int top = NonLocalMeans::kReach + (warp_index() * SearchTile::kRowsPerWarp);
  NeighbourSums sums;
#pragma unroll 1
  for (int down = -NonLocalMeans::kSearch; down <= NonLocalMeans::kSearch; ++down)
    sums.add_row(&transformed.quads[optimization_barrier(top)][lane], down);

  // Transform the means back and blend them with the pixels; run the epilogue, store and measure.
  const NonLocalMeans::Noise noise = filter.noise_in(block.memory());
  Quad runs[SearchTile::kRowsPerWarp];
  SearchTile::place(job, block, runs);
#pragma unroll
  for (int r = 0; r < SearchTile::kRowsPerWarp; ++r) {
    const Vector<float, 4> own = pixels.quads[top + r][lane];
#pragma unroll
    for (int i = 0; i < 4; ++i)
      runs[r][i] = filter.blend(own[i], sums.values[r][i] * reciprocal(sums.weights[r][i]), noise);
  }
  Sink<Ops> sink(job, block);
  sink.write(runs);
  sink.end();
}

template <class Ops>
Kernel prepare(const Pass& pass, const NonLocalMeans& pattern) {
  return tiled(denoise_tiles<Ops>, pass, pattern, tiles_over(pass.input.size, SearchTile::kInner));
}

}  // namespace tomoprep::cuda
