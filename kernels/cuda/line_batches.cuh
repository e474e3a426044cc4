#pragma once

// Convolution of lines through cuFFT: pack pairs of lines, transform, multiply, transform back and
// unpack. A view goes through in batches small enough to stay in the L2 cache for all five steps,
// and several batches are under way at once, each on a branch of the graph.

#include <algorithm>
#include <memory>

#include "kernels/cuda/branches.hpp"
#include "kernels/cuda/cufft.hpp"
#include "kernels/cuda/line_tile.cuh"
#include "kernels/cuda/sink.cuh"

namespace tomoprep::cuda {

/// A batch of lines of one view, which go through cuFFT together.
struct LineBatch {
  LineFilter filter;
  int slot;
  int first_line;
  float2* pairs;  ///< Complex lines of `filter.length`, each holding two real lines.
  float* ends;    ///< Each line's first and last value.
  int blocks;     ///< The number of blocks that unpack the whole view.
};

/// The block's tile of a batch.
struct BatchTile : LineTile {
  __device__ static int first_position() { return blockIdx.x * kSide; }
  __device__ static int first_line() { return blockIdx.y * kSide; }  // Counted within the batch.

  __device__ static Quad run(const BlockView& block, const LineBatch& batch, Size size, int r) {
    const int line = batch.first_line + first_line();
    return batch.filter.axis == Axis::x
               ? block.run(size, first_position() + column(), line + row(r))
               : block.run(size, line + column(), first_position() + row(r));
  }

  /// Calls `use(line, position, element)` for the tile's elements of `batch.pairs`, with lines and
  /// positions counted within the tile.
  template <class Use>
  __device__ __forceinline__ static void for_pairs(const LineBatch& batch, Use use) {
    const int position = threadIdx.x % kSide;
    if (first_position() + position >= batch.filter.length) return;
    constexpr int kLinesAtOnce = 2 * kThreads / kSide;
#pragma unroll
    for (int done = 0; done < kSide; done += kLinesAtOnce) {
      const int line = done + (2 * (threadIdx.x / kSide));
      const int pair = (first_line() + line) / 2;
      use(line, position, batch.pairs[(pair * batch.filter.length) + first_position() + position]);
    }
  }
};

/// Packs pairs of real lines into zero-padded complex lines. A block takes one BatchTile.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    pack_lines(const __grid_constant__ Job job, const __grid_constant__ LineBatch batch) {
  __shared__ BatchTile tile;
  const Axis axis = batch.filter.axis;
  const int samples = job.input.size.along(axis);
  BlockView block;
  // A tile beyond the lines' end, or of a view that the launch lacks, is all zeros.
  if (BatchTile::first_position() >= samples || !block.begin(job.buffers, batch.slot)) {
    BatchTile::for_pairs(batch, [](int, int, float2& element) { element = {0, 0}; });
    return;
  }
  // Load the tile into shared memory through the prologue.
  Quad runs[BatchTile::kRuns];
#pragma unroll
  for (int r = 0; r < BatchTile::kRuns; ++r)
    runs[r] = BatchTile::run(block, batch, job.input.size, r);
  read<Ops>(job.input, runs);
  tile.put(axis, runs);
  block.end();  // Its barrier also completes the tile.
  // Write neighbouring lines as the real and imaginary parts of one complex line.
  BatchTile::for_pairs(batch, [&](int line, int position, float2& element) {
    element = {tile.values[line][position], tile.values[line + 1][position]};
  });
  // Save each line's first and last value, for the `nearest` border.
  if (threadIdx.x < 2 * BatchTile::kSide) {
    const int position = (threadIdx.x % 2 == 0 ? 0 : samples - 1) - BatchTile::first_position();
    if (position >= 0 && position < BatchTile::kSide) {
      batch.ends[(2 * BatchTile::first_line()) + threadIdx.x] =
          tile.values[threadIdx.x / 2][position];
    }
  }
}

/// Extends each pair of lines by its mirror images, for the `reflect` border.
static __global__ void __launch_bounds__(kThreads) mirror_lines(LineBatch batch, int samples) {
  const int beyond = (blockIdx.x * kThreads) + threadIdx.x;
  if (beyond >= batch.filter.reach) return;
  // Each thread mirrors one sample at each end. The start's image wraps around to the buffer's end.
  float2* pair = batch.pairs + (blockIdx.y * batch.filter.length);
  pair[samples + beyond] = pair[samples - 1 - beyond];
  pair[batch.filter.length - 1 - beyond] = pair[beyond];
}

inline constexpr int kPairsPerProduct = 4;

/// Multiplies the lines' spectra by the filter's. A thread takes two bins of several pairs.
static __global__ void __launch_bounds__(kThreads)
    multiply_spectra(Buffers buffers, LineBatch batch) {
  const int length = batch.filter.length;
  const int bin = 2 * ((blockIdx.x * kThreads) + threadIdx.x);
  if (bin >= length) return;
  // Load the two bins of the filter and of each pair, so that all loads are in flight together.
  const float4 h =
      *reinterpret_cast<const float4*>(buffers.memory(batch.slot).at(batch.filter.spectrum) + bin);
  float2* first = batch.pairs + (blockIdx.y * kPairsPerProduct * length) + bin;
  float4 bins[kPairsPerProduct];
#pragma unroll
  for (int p = 0; p < kPairsPerProduct; ++p)
    bins[p] = *reinterpret_cast<float4*>(first + (p * length));
  // Store the complex products in place.
#pragma unroll
  for (int p = 0; p < kPairsPerProduct; ++p) {
    const float4 v = bins[p];
    *reinterpret_cast<float4*>(first + (p * length)) = {
        mad(v.x, h.x, -v.y * h.y), mad(v.x, h.y, v.y * h.x), mad(v.z, h.z, -v.w * h.w),
        mad(v.z, h.w, v.w * h.z)};
  }
}

/// Unpacks the filtered complex lines into the pass's output. A block takes one BatchTile.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    unpack_lines(const __grid_constant__ Job job, const __grid_constant__ LineBatch batch) {
  __shared__ BatchTile tile;
  const Axis axis = batch.filter.axis;
  const int samples = job.output.size.along(axis);
  // Split the pairs into the tile, adding the end values' share for the `nearest` border.
  const int own = BatchTile::first_position() + (threadIdx.x % BatchTile::kSide);
  const bool keeps_ends = batch.filter.border == Border::nearest && own < samples;
  const PlanMemory memory = job.buffers.memory(batch.slot);
  const float of_first = keeps_ends ? memory.at(batch.filter.first_weights)[own] : 0;
  const float of_last = keeps_ends ? memory.at(batch.filter.last_weights)[own] : 0;
  BatchTile::for_pairs(batch, [&](int line, int position, const float2& element) {
    const float2 sum = __ldg(&element);
    const float4 ends =
        __ldg(reinterpret_cast<float4*>(batch.ends + (2 * (BatchTile::first_line() + line))));
    tile.values[line][position] = mad(ends.x, of_first, mad(ends.y, of_last, sum.x));
    tile.values[line + 1][position] = mad(ends.z, of_first, mad(ends.w, of_last, sum.y));
  });
  BlockView block;
  if (!block.begin(job.buffers, batch.slot)) return;  // Its barrier also completes the tile.

  // Each thread gathers its runs from the tile, in the frame's orientation.
  Quad runs[BatchTile::kRuns];
#pragma unroll
  for (int r = 0; r < BatchTile::kRuns; ++r) {
    runs[r] = BatchTile::run(block, batch, job.output.size, r);
#pragma unroll
    for (int i = 0; i < 4; ++i) runs[r][i] = runs[r].has(i) ? tile.pixel(axis, r, i) : 0;
  }
  // Run the epilogue, store and measure.
  Sink<Ops> sink(job, block);
  sink.write(runs);
  const int tile_row = (batch.first_line / BatchTile::kSide) + blockIdx.y;
  sink.end((tile_row * gridDim.x) + blockIdx.x, batch.blocks);
}

template <class Ops>
class LineFilterPass {
 public:
  LineFilterPass(const Pass& pass, const LineFilter& filter)
      : pass_(pass),
        filter_(filter),
        samples_(pass.input.size.along(filter.axis)),
        batches_(count_batches(pass.input.size.across(filter.axis), filter.length)),
        lines_(round_up(divide_up(pass.input.size.across(filter.axis), batches_), kSide)),
        fft_(filter.length, lines_ / 2),
        branches_(kBranches) {}

  int blocks() const { return batches_ * (lines_ / kSide) * divide_up(samples_, kSide); }
  std::size_t work_bytes() const { return kBranches * branch_bytes(); }

  void launch_all(const Buffers& buffers, int views, cudaStream_t stream) const {
    branches_.spread(views * batches_, stream, [&](int index, int branch, cudaStream_t own) {
      launch_batch(buffers, index, buffers.work + (branch * branch_bytes()), own);
    });
  }

 private:
  static constexpr int kSide = BatchTile::kSide;
  // Four batches of 6 MiB are in flight: the half of a Hopper's L2 cache that one multiprocessor
  // reaches quickly.
  static constexpr int kBranches = 4;
  static constexpr int kBatchBytes = 6 << 20;

  static int count_batches(int lines, int length) {
    const int tile_bytes = kSide * length * static_cast<int>(sizeof(float));
    return divide_up(divide_up(lines, kSide), std::max(1, kBatchBytes / tile_bytes));
  }

  std::size_t pairs_bytes() const { return sizeof(float) * lines_ * filter_.length; }
  std::size_t ends_bytes() const { return sizeof(float) * lines_ * 2; }
  std::size_t branch_bytes() const {
    return pairs_bytes() + ends_bytes() + round_up<std::size_t>(fft_.work_bytes(), 256);
  }

  void launch_batch(const Buffers& buffers, int index, std::byte* work, cudaStream_t stream) const {
    const Job job{buffers, pass_.input, pass_.output};
    const LineBatch batch{.filter = filter_,
                          .slot = index / batches_,
                          .first_line = index % batches_ * lines_,
                          .pairs = reinterpret_cast<float2*>(work),
                          .ends = reinterpret_cast<float*>(work + pairs_bytes()),
                          .blocks = blocks()};
    const int pairs = lines_ / 2;
    fft_.bind(stream, work + pairs_bytes() + ends_bytes());
    launch(pack_lines<Ops>, dim3(divide_up(filter_.length, kSide), lines_ / kSide), {kThreads},
           stream, job, batch);
    if (filter_.border == Border::reflect && filter_.reach > 0) {
      launch(mirror_lines, dim3(divide_up(filter_.reach, kThreads), pairs), {kThreads}, stream,
             batch, samples_);
    }
    fft_.forward(batch.pairs);
    launch(multiply_spectra,
           dim3(divide_up(filter_.length / 2, kThreads), pairs / kPairsPerProduct), {kThreads},
           stream, buffers, batch);
    fft_.inverse(batch.pairs);
    launch(unpack_lines<Ops>, dim3(divide_up(samples_, kSide), lines_ / kSide), {kThreads}, stream,
           job, batch);
  }

  Pass pass_;
  LineFilter filter_;
  int samples_;
  int batches_;  ///< Batches in a view.
  int lines_;    ///< Lines in a batch: a multiple of the tile's side.
  FftPlan fft_;
  Branches branches_;
};

template <class Ops>
Kernel prepare_batches(const Pass& pass, const LineFilter& pattern) {
  const auto filter = std::make_shared<LineFilterPass<Ops>>(pass, pattern);
  return {.blocks = filter->blocks(),
          .work_bytes = filter->work_bytes(),
          .launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
            filter->launch_all(buffers, views, stream);
          }};
}

}  // namespace tomoprep::cuda
