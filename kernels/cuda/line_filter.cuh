#pragma once

#include "kernels/cuda/column_filter.cuh"
#include "kernels/cuda/line_batches.cuh"
#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

/// Runs a LineFilter along rows. A block keeps a few rows in shared memory from load to store, so
/// the padded spectra never reach device memory. Three blocks fit a multiprocessor of a recent GPU.
template <class Ops, int kRadix>
__global__ void __launch_bounds__(kThreads, 3)
    filter_rows(const __grid_constant__ Job job, const __grid_constant__ LineFilter filter) {
  using Fft = BlockFft<kRadix>;
  extern __shared__ float4 dynamic[];
  Fft& fft = *reinterpret_cast<Fft*>(dynamic);
  __shared__ float2 ends[Fft::kRows];
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const Size size = job.input.size;

  // A thread moves eight runs of four pixels, in two batches.
  constexpr int kRuns = 4;
  constexpr int kPerRow = kRadix / 4;
  const auto row = [](int batch, int r) { return (batch * kRuns / kPerRow) + (r / kPerRow); };
  const auto column = [](int r) {
    return 4 * static_cast<int>((r % kPerRow * kThreads) + threadIdx.x);
  };
  const auto run_at = [&](int batch, int r) {
    return block.run(size, column(r), (job.tile_x() * Fft::kRows) + row(batch, r));
  };
  const auto quad = [&](int batch, int r) -> Vector<float, 4>& {
    return fft.quad(row(batch, r), column(r));
  };

  // Load the twiddles, and the rows through the prologue, into shared memory; pad with zeros.
  fft.load_twiddles(filter.in_block, block.memory());
#pragma unroll 1
  for (int batch = 0; batch < 2; ++batch) {
    Quad runs[kRuns];
#pragma unroll
    for (int r = 0; r < kRuns; ++r) runs[r] = run_at(batch, r);
    read<Ops>(job.input, runs);
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
#pragma unroll
      for (int i = 0; i < 4; ++i) runs[r][i] = runs[r].has(i) ? runs[r][i] : 0;
      quad(batch, r) = runs[r].values;
    }
  }
  __syncthreads();
  // Save each row's end values, and convolve the rows in place.
  if (threadIdx.x < Fft::kRows)
    ends[threadIdx.x] = {fft.rows[threadIdx.x][0], fft.rows[threadIdx.x][size.width - 1]};
  fft.convolve(filter.in_block, block.memory());
  __syncthreads();

  // Add the end values' share for the `nearest` border; run the epilogue, store and measure.
  Sink<Ops> sink(job, block);
#pragma unroll 1
  for (int batch = 0; batch < 2; ++batch) {
    Quad runs[kRuns];
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      Quad& run = runs[r] = run_at(batch, r);
      run.values = with_ends(filter, run.memory, run.x, ends[row(batch, r)], quad(batch, r));
    }
    sink.write(runs);
  }
  sink.end();
}

template <class Ops, int kRadix>
Kernel prepare_in_block(const Pass& pass, const LineFilter& pattern) {
  if (pattern.axis == Axis::y) return prepare_columns<Ops, kRadix>(pass, pattern);
  constexpr int kBytes = sizeof(BlockFft<kRadix>);
  reserve_shared(filter_rows<Ops, kRadix>, kBytes);
  return tiled(filter_rows<Ops, kRadix>, pass, pattern,
               divide_up(pass.input.size.height, BlockFft<kRadix>::kRows), kBytes);
}

/// Whether a block on the current device can have enough shared memory for BlockFft. On Turing it
/// cannot.
inline bool fits_block_fft() {
  constexpr int kStaticBytes = 1024;
  int device = 0;
  int bytes = 0;
  check(cudaGetDevice(&device), "find the current device");
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "describe the GPU");
  return bytes >= static_cast<int>(sizeof(BlockFft<16>)) + kStaticBytes;
}

template <class Ops>
Kernel prepare(const Pass& pass, const LineFilter& pattern) {
  const int radix = pattern.in_block.radix;
  if (radix == 0 || !fits_block_fft()) return prepare_batches<Ops>(pass, pattern);
  Kernel kernel = radix == 4   ? prepare_in_block<Ops, 4>(pass, pattern)
                  : radix == 8 ? prepare_in_block<Ops, 8>(pass, pattern)
                               : prepare_in_block<Ops, 16>(pass, pattern);
  if (pattern.spectrum.per_view) kernel.unread_feed = pattern.spectrum.offset;
  return kernel;
}

}  // namespace tomoprep::cuda
