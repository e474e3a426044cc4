#pragma once

// A LineFilter along columns, in three kernels. The first turns the frame into rows of a scratch
// image, the second filters those in place, and the third turns them back. A block that read its
// own two columns would use a quarter of each 32 bytes that it moved.

#include "kernels/cuda/block_fft.cuh"
#include "kernels/cuda/line_tile.cuh"
#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

/// The scratch image, which has a row for each column of the frame, and whole tiles.
struct Turned {
  int pitch;
  int rows;

  [[nodiscard]] __device__ float* row(const Job& job, int index) const {
    return reinterpret_cast<float*>(job.buffers.work) +
           (((static_cast<std::size_t>(job.view()) * rows) + index) * pitch);
  }
  /// The thread's quad r of the block's tile.
  [[nodiscard]] __device__ Vector<float, 4>& quad(const Job& job, int r) const {
    return vector_at<4>(row(job, (job.tile_x() * LineTile::kSide) + LineTile::row(r)) +
                        (job.tile_y() * LineTile::kSide) + LineTile::column());
  }
};

__device__ __forceinline__ Quad run_in_tile(const Job& job, const BlockView& block, int r) {
  return block.run(job.input.size, (job.tile_x() * LineTile::kSide) + LineTile::column(),
                   (job.tile_y() * LineTile::kSide) + LineTile::row(r));
}

/// Takes a tile of one view through the prologue into the scratch image, with zeros beyond the
/// frame.
template <class Ops>
__global__ void __launch_bounds__(kThreads, tuned_blocks(4))
    turn_columns(const __grid_constant__ Job job, Turned turned) {
  __shared__ LineTile tile;
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  Quad runs[LineTile::kRuns];
#pragma unroll
  for (int r = 0; r < LineTile::kRuns; ++r) runs[r] = run_in_tile(job, block, r);
  read<Ops>(job.input, runs);
  tile.put(Axis::y, runs);
  block.end();  // Its barrier also completes the tile.
#pragma unroll
  for (int r = 0; r < LineTile::kRuns; ++r) turned.quad(job, r) = tile.quad(Axis::x, r);
}

/// Filters a few rows of the scratch image in place.
template <int kRadix>
__global__ void __launch_bounds__(kThreads, 3)
    filter_turned(const __grid_constant__ Job job, const __grid_constant__ LineFilter filter,
                  Turned turned) {
  using Fft = BlockFft<kRadix>;
  extern __shared__ float4 dynamic[];
  Fft& fft = *reinterpret_cast<Fft*>(dynamic);
  __shared__ float2 ends[Fft::kRows];
  if (job.view() >= job.buffers.descriptor->count) return;
  const PlanMemory memory = job.buffers.memory(job.view());
  const auto for_quads = [&](auto use) {
#pragma unroll
    for (int n = 0; n < Fft::kRows * kRadix / 4; ++n) {
      const int row = n / (kRadix / 4);
      const int position = 4 * ((n % (kRadix / 4) * kThreads) + threadIdx.x);
      use(row, position, turned.row(job, (job.tile_x() * Fft::kRows) + row) + position);
    }
  };
  // Load the twiddles and the rows into shared memory, padded with zeros.
  fft.load_twiddles(filter.in_block, memory);
  for_quads([&](int row, int position, float* stored) {
    fft.quad(row, position) = position < turned.pitch ? vector_at<4>(stored) : Vector<float, 4>{};
  });
  __syncthreads();
  // Save each row's end values, and convolve the rows in place.
  const int length = job.input.size.height;
  if (threadIdx.x < Fft::kRows)
    ends[threadIdx.x] = {fft.rows[threadIdx.x][0], fft.rows[threadIdx.x][length - 1]};
  fft.convolve(filter.in_block, memory);
  __syncthreads();
  // Add the end values' share, and store the rows.
  for_quads([&](int row, int position, float* stored) {
    if (position < length)
      vector_at<4>(stored) =
          with_ends(filter, memory, position, ends[row], fft.quad(row, position));
  });
}

/// Takes a tile of the scratch image through the epilogue, and stores and measures it.
template <class Ops>
__global__ void __launch_bounds__(kThreads, tuned_blocks(4))
    turn_back(const __grid_constant__ Job job, Turned turned) {
  __shared__ LineTile tile;
#pragma unroll
  for (int r = 0; r < LineTile::kRuns; ++r) {
    const Vector<float, 4> values = turned.quad(job, r);
#pragma unroll
    for (int i = 0; i < 4; ++i) tile.pixel(Axis::x, r, i) = values[i];
  }
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;  // Its barrier also completes the tile.
  Quad runs[LineTile::kRuns];
#pragma unroll
  for (int r = 0; r < LineTile::kRuns; ++r) {
    runs[r] = run_in_tile(job, block, r);
    runs[r].values = tile.quad(Axis::y, r);
  }
  Sink<Ops> sink(job, block);
  sink.write(runs);
  sink.end();
}

template <class Ops, int kRadix>
Kernel prepare_columns(const Pass& pass, const LineFilter& pattern) {
  constexpr int kBytes = sizeof(BlockFft<kRadix>);
  constexpr int kSide = LineTile::kSide;
  reserve_shared(filter_turned<kRadix>, kBytes);
  const Size size = pass.input.size;
  const Turned turned{round_up(size.height, kSide), round_up(size.width, kSide)};
  // Only the first kernel reads the prologue's maps.
  Pass later = pass;
  later.input.prologue = {};
  const dim3 tiles = tiles_over(size, {kSide, kSide});
  const std::array steps = {tiled(turn_columns<Ops>, pass, turned, tiles),
                            tiled(filter_turned<kRadix>, later, pattern,
                                  divide_up(size.width, BlockFft<kRadix>::kRows), kBytes, turned),
                            tiled(turn_back<Ops>, later, turned, tiles)};
  return {.blocks = steps.back().blocks,
          .view_work_bytes = sizeof(float) * turned.pitch * turned.rows,
          .launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
            for (const Kernel& step : steps) step.launch(buffers, views, stream);
          }};
}

}  // namespace tomoprep::cuda
