#pragma once

#include <algorithm>

#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

/// A tile and its halo of `kRadius` in shared memory. A warp owns whole rows, a lane four columns,
/// so the filter along x needs no barrier across the block.
template <int kRadius>
struct StencilTile {
  static_assert(kRadius % 4 == 0);
  static constexpr int kRowsPerWarp = 4;
  static constexpr int kColumns = 4 * kWarp;
  static constexpr Size kInner{kColumns - (2 * kRadius), kRowsPerWarp* kWarps};
  static constexpr int kRows = kInner.height + (2 * kRadius);
  static constexpr int kTaps = (2 * kRadius) + 1;

  Vector<float, 4> quads[kRows][kWarp];

  __device__ static int left(const Job& job) { return (job.tile_x() * kInner.width) - kRadius; }
  __device__ static int top(const Job& job) { return (job.tile_y() * kInner.height) - kRadius; }
  __device__ static bool is_inner_lane() {
    return lane_index() >= kRadius / 4 && lane_index() < kWarp - (kRadius / 4);
  }
  __device__ static float tap(const Stencil& stencil, Axis axis, int k) {
    return stencil.taps[index(axis)][Stencil::kMaxRadius - kRadius + k];
  }

  /// Positions `runs` on the thread's share of the tile's output. Halo lanes get runs with no valid
  /// pixel.
  __device__ __forceinline__ static void place(const Job& job, const BlockView& block,
                                               Quad (&runs)[kRowsPerWarp]) {
    const int x = is_inner_lane() ? left(job) + (4 * lane_index()) : -1;
    const int y = top(job) + kRadius + (warp_index() * kRowsPerWarp);
#pragma unroll
    for (int r = 0; r < kRowsPerWarp; ++r) runs[r] = block.run(job.output.size, x, y + r);
  }

  /// Loads the tile through the prologue: the columns that are inside the frame, in the inner rows
  /// and `reach` rows of halo. Rows beyond the frame follow the border rule.
  template <class Ops>
  __device__ __forceinline__ void load(const Job& job, const BlockView& block, Border border,
                                       int reach = kRadius) {
    const Input& input = job.input;
    const bool is_inside = top(job) >= 0 && top(job) + kRows <= input.size.height;
    const unsigned counted_rows =
        is_inner_lane() ? min(kInner.height, input.size.height - top(job) - kRadius) : 0;
    constexpr int kRowsEach = kRows / kWarps;
    constexpr int kRuns = kRowsEach <= 6 ? kRowsEach : kRowsEach / 2;
#pragma unroll 1
    for (int done = 0; done < kRowsEach; done += kRuns) {
      const int first_row = warp_index() + (done * kWarps);
      int ys[kRuns];
#pragma unroll
      for (int r = 0; r < kRuns; ++r) {
        const int row = first_row + (r * kWarps);
        ys[r] =
            top(job) +
            (reach < kRadius ? min(max(row, kRadius - reach), kRows - 1 - kRadius + reach) : row);
      }
      if (!is_inside) {
#pragma unroll
        for (int& y : ys) y = source_position(y, input.size.height, border);
      }
      Quad runs[kRuns];
#pragma unroll
      for (int r = 0; r < kRuns; ++r) {
        runs[r] = block.run(input.size, left(job) + (4 * lane_index()), ys[r]);
        runs[r].counted = static_cast<unsigned>(first_row + (r * kWarps) - kRadius) < counted_rows;
      }
      read<Ops>(input, runs);
#pragma unroll
      for (int r = 0; r < kRuns; ++r) {
        quads[first_row + (r * kWarps)][lane_index()] =
            runs[r].has(0) ? runs[r].values : Vector<float, 4>{};
      }
    }
    __syncwarp();
  }

  /// Fills the columns beyond the frame from those inside it.
  __device__ __forceinline__ void extend_rows(const Job& job, Border border) {
    const int width = job.input.size.width;
    if (left(job) >= 0 && left(job) + kColumns <= width) return;
    for (int column = lane_index(); column < kColumns; column += kWarp) {
      const int x = left(job) + column;
      if (x >= 0 && x < width) continue;
      // No output needs a column further out than the radius, whose source may be off the tile.
      const int source = x < width + kRadius ? source_position(x, width, border) : -1;
      for (int row = warp_index(); row < kRows; row += kWarps) {
        float* pixels = quads[row][0].lanes;
        pixels[column] = source < 0 ? 0 : pixels[source - left(job)];
      }
    }
    __syncwarp();
  }

  __device__ __forceinline__ void filter_rows(const Stencil& stencil) {
    // The halo's lanes repeat an inner lane's work, which is cheaper than a branch.
    const int first = min(max(lane_index() - (kRadius / 4), 0), kWarp - 1 - (kRadius / 2));
#pragma unroll(kRadius == 4 ? kRows / kWarps : 1)
    for (int done = 0; done < kRows; done += kWarps) {
      const int row = done + warp_index();
      Vector<float, 4> window[(kRadius / 2) + 1];
#pragma unroll
      for (int q = 0; q <= kRadius / 2; ++q) window[q] = quads[row][first + q];
      Vector<float, 4> sums{};
#pragma unroll
      for (int k = 0; k < kTaps; ++k) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          sums[i] = mad(tap(stencil, Axis::x, k), window[(i + k) / 4][(i + k) % 4], sums[i]);
        }
      }
      __syncwarp();
      quads[row][lane_index()] = sums;
    }
  }

  /// Filters along y into `runs`. Each row that is read from shared memory serves all of the
  /// thread's output rows.
  __device__ __forceinline__ void filter_columns(const Stencil& stencil,
                                                 Quad (&runs)[kRowsPerWarp]) const {
#pragma unroll
    for (int r = 0; r < kRowsPerWarp; ++r) runs[r].values = {};
#pragma unroll
    for (int j = 0; j < kRowsPerWarp + (2 * kRadius); ++j) {
      const Vector<float, 4> quad = quads[(warp_index() * kRowsPerWarp) + j][lane_index()];
#pragma unroll
      for (int r = 0; r < kRowsPerWarp; ++r) {
        if (j - r < 0 || j - r >= kTaps) continue;
#pragma unroll
        for (int i = 0; i < 4; ++i)
          runs[r][i] = mad(tap(stencil, Axis::y, j - r), quad[i], runs[r][i]);
      }
    }
  }

  /// Filters along y without the zero taps that pad the filter to kRadius, which would turn an
  /// infinity into a NaN.
  __device__ __forceinline__ void filter_columns_unpadded(const Stencil& stencil,
                                                          Quad (&runs)[kRowsPerWarp]) const {
#pragma unroll
    for (int r = 0; r < kRowsPerWarp; ++r) {
      runs[r].values = {};
#pragma unroll 1
      for (int k = kRadius - stencil.radius[1]; k <= kRadius + stencil.radius[1]; ++k) {
        const Vector<float, 4> quad = quads[(warp_index() * kRowsPerWarp) + r + k][lane_index()];
#pragma unroll
        for (int i = 0; i < 4; ++i) runs[r][i] = mad(tap(stencil, Axis::y, k), quad[i], runs[r][i]);
      }
    }
  }
};

/// Runs a separable Stencil. A block takes a tile of one view.
template <class Ops, int kRadius>
__global__ void __launch_bounds__(kThreads, tuned_blocks(OpsTraits<Ops>::kCompiled ? 5 : 2))
    stencil_tiles(const __grid_constant__ Job job, const __grid_constant__ Stencil stencil) {
  using Shared = StencilTile<kRadius>;
  __shared__ Shared tile;
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  // Load the tile and its halo into shared memory, extended by the border rule.
  tile.template load<Ops>(job, block, stencil.border);
  tile.extend_rows(job, stencil.border);
  // Each warp filters its rows along x, in place.
  tile.filter_rows(stencil);
  __syncthreads();

  // Each thread filters along y into registers, and again without zero taps after an overflow.
  Quad runs[Shared::kRowsPerWarp];
  Shared::place(job, block, runs);
  tile.filter_columns(stencil, runs);
  if (may_have_overflowed(runs)) tile.filter_columns_unpadded(stencil, runs);
  // Run the epilogue, store and measure.
  Sink<Ops> sink(job, block);
  sink.write(runs);
  sink.end();
}

template <class Ops, int kRadius>
Kernel prepare_stencil(const Pass& pass, const Stencil& pattern) {
  return tiled(stencil_tiles<Ops, kRadius>, pass, pattern,
               tiles_over(pass.input.size, StencilTile<kRadius>::kInner));
}

template <class Ops>
Kernel prepare(const Pass& pass, const Stencil& pattern) {
  const int radius = std::max(pattern.radius[0], pattern.radius[1]);
  if (radius <= 4) return prepare_stencil<Ops, 4>(pass, pattern);
  if (radius <= 8) return prepare_stencil<Ops, 8>(pass, pattern);
  return prepare_stencil<Ops, Stencil::kMaxRadius>(pass, pattern);
}

}  // namespace tomoprep::cuda
