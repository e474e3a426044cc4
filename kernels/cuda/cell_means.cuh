#pragma once

#include "kernels/cuda/read.cuh"

namespace tomoprep::cuda {

/// Runs a CellMeans. A block takes `tile` cells of one view, which cover at most 4 kThreads - 3
/// columns of pixels, and a thread four of those columns.
template <class Ops>
__global__ void __launch_bounds__(kThreads, tuned_blocks(3))
    cell_means(const __grid_constant__ Job job, const __grid_constant__ CellMeans pattern,
               Size tile) {
  constexpr int kRuns = 4;
  __shared__ Vector<float, 4> sums[kThreads];
  __shared__ Vector<float, 4> missing[kThreads];
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const Size size = job.input.size;
  const CellGrid& grid = pattern.grid;
  const int first_cell = job.tile_x() * tile.width;
  const int end_cell = min(first_cell + tile.width, grid.size.width);
  const int left = clamped(grid.start(first_cell), size.width) / 4 * 4;
  const int x = left + (4 * threadIdx.x);
  const bool has_columns = x <= clamped(grid.start(grid.intervals(end_cell)) - 1, size.width);
  const int first_row = job.tile_y() * tile.height;
  const int end_interval = grid.intervals(min(first_row + tile.height, grid.size.height));
  Vector<float, 4> own{};
#pragma unroll 1
  for (int interval = first_row; interval < end_interval; ++interval) {
    // Each thread sums its columns over the interval's rows, for this row of cells and for the row
    // of tents before it, and counts their excluded pixels.
    const int rows = grid.pixels(interval, size.height);
    Vector<float, 4> previous = own;
    own = missing[threadIdx.x] = {};
#pragma unroll 1
    for (int done = 0; done < rows && has_columns; done += kRuns) {
      Quad runs[kRuns];
#pragma unroll
      for (int r = 0; r < kRuns; ++r) {
        runs[r] = block.run(size, x, clamped(grid.start(interval) + done + r, size.height));
        runs[r].counted = false;
      }
      read<Ops>(job.input, runs);
#pragma unroll
      for (int r = 0; r < kRuns; ++r) {
        if (done + r >= rows) break;
        const unsigned excluded =
            pattern.excluded ? pattern.excluded.bits(block.memory(), block.view(), x, runs[r].y, 4)
                             : 0;
        if (excluded != 0) {
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            if ((excluded >> i & 1) == 0) continue;
            runs[r][i] = 0;
            missing[threadIdx.x][i] += 1;
          }
        }
        const float weight = grid.weight(done + r);
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          own[i] = mad(weight, runs[r][i], own[i]);
          previous[i] = mad(1 - weight, runs[r][i], previous[i]);
        }
      }
    }
    const int complete = grid.has_tents ? interval - 1 : interval;
    if (complete < first_row) continue;
    sums[threadIdx.x] = grid.has_tents ? previous : own;
    __syncthreads();
    // Each thread sums the columns of one cell in the row that is now complete.
#pragma unroll 1
    for (int cell = first_cell + threadIdx.x; cell < end_cell; cell += kThreads) {
      *block.memory().at(job.output.image, cell, complete) =
          grid.mean(cell, size.width, [&](int column) { return sums[0].lanes[column - left]; });
      if (grid.has_tents) continue;
      *block.memory().at(pattern.coverage, cell, complete) = grid.mean(
          cell, size.width,
          [&](int column) { return static_cast<float>(rows) - missing[0].lanes[column - left]; });
    }
    __syncthreads();
  }
}

template <class Ops>
Kernel prepare(const Pass& pass, const CellMeans& pattern) {
  const CellGrid& grid = pattern.grid;
  const int most_cells = (((4 * kThreads) - 3) / grid.side) - grid.intervals(0);
  const Size tile{divide_up(grid.size.width, divide_up(grid.size.width, most_cells)),
                  grid.rows_at_once()};
  return tiled(cell_means<Ops>, pass, pattern, tiles_over(grid.size, tile), 0, tile);
}

}  // namespace tomoprep::cuda
