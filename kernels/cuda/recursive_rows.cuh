#pragma once

#include <algorithm>

#include "kernels/cuda/chunks.cuh"

namespace tomoprep::cuda {

/// How a block's threads are shared among rows. A *line* is one row of one view; lines are numbered
/// with the view as the fastest index.
struct RowLayout {
  static constexpr int kMostRows = kThreads / Slot::kGroup;

  int chunks = 0;  ///< Chunks, and so threads, per row: a multiple of Slot::kGroup.
  float inverse_chunks = 0;
  int rows = 0;   ///< Rows that a block works on in one step.
  int steps = 0;  ///< Steps that a block takes.
};

/// Divides by multiplying with a reciprocal, in a fifth of an integer division's instructions. The
/// dividend may be up to about 2^20.
__device__ __forceinline__ int small_quotient(int dividend, float inverse_divisor) {
  return static_cast<int>((static_cast<float>(dividend) + 0.5F) * inverse_divisor);
}

/// A thread's row and chunk within its block. They are cheaper to recompute than to keep in
/// registers.
struct RowPlace {
  int row;
  int chunk;

  __device__ explicit RowPlace(const RowLayout& layout) {
    const int thread = optimization_barrier(threadIdx.x);
    row = small_quotient(thread, layout.inverse_chunks);
    chunk = thread - (row * layout.chunks);
  }
};

/// The position and view of a thread's first run in one step.
struct alignas(16) RowRuns {
  int x;
  int y;  ///< Outside the frame if the thread has no row.
  int view;

  __device__ __forceinline__ RowRuns(const RowLayout& layout, int first_line, int views) {
    static_assert(kMaxSide * kMaxLaunchViews <= 1 << 20 && Slot::kGroup * kChunk == kOverhang);
    const RowPlace place(layout);
    const int line = first_line + place.row;
    x = (place.chunk / Slot::kGroup * kOverhang) + (4 * (place.chunk % Slot::kGroup));
    y = small_quotient(line, reciprocal(static_cast<float>(views)));
    view = line - (y * views);
    if (place.row >= layout.rows) y = -1;
  }
};

/// Scans the sums in the slots along each row, so that each slot ends up with what arrives at its
/// chunk. Even warps go forward and odd ones backward, so that each has a constant stride.
__device__ __forceinline__ void carry_along_rows(const RecursiveFilter& filter,
                                                 const RowLayout& layout, const float (*ends)[2]) {
  constexpr int kStride = kWarp / 2;  // Half a warp to a row, as two rows would share banks.
  const int thread = optimization_barrier(threadIdx.x);
  const int backward = thread / kWarp % 2;
  const int first = (thread / (2 * kWarp) * kWarp) + (thread % kWarp);
  const int each_way = blockDim.x / (2 * kWarp) * kWarp;
  if (first >= each_way || 2 * (thread % kStride) >= recursive::kCarried) return;
#pragma unroll 1
  for (int row = first / kStride; row < layout.rows; row += each_way / kStride) {
    Slot* slots = Slot::all() + (row * layout.chunks);
    Carry<2> carry(filter, thread % kStride);
    carry.start(ends[row][backward]);
    if (backward == 0) {
      carry.scan<1, Slot::kGroup, true>(slots, layout.chunks);
    } else {
      carry.scan<-1, Slot::kGroup, true>(slots + layout.chunks - 1, layout.chunks);
    }
  }
}

/// Runs a RecursiveFilter along rows. A block keeps whole rows on the chip from load to store. It
/// takes the same row of consecutive views, which share their maps in its L1 cache.
///
/// The launch bounds allow 72 registers, with which four blocks of seven warps fit a
/// multiprocessor.
template <class Ops>
__global__ void __launch_bounds__(kThreads + kWarp, tuned_blocks(3))
    recursive_rows(const __grid_constant__ Job job, const __grid_constant__ RecursiveFilter filter,
                   const __grid_constant__ RowLayout layout) {
  __shared__ float ends[RowLayout::kMostRows][2];
  const auto& within = share_within(filter);
  BlockViews<kMaxLaunchViews> block;
  if (!block.begin(job.buffers, 0)) return;
  const auto runs_of = [&](const RowRuns own) {
    return [x = own.x, start = block.run(job.input.size, 0, own.y, own.view)](int batch, int r) {
      return start.moved(x + (batch * kChunk), r * kChunk);
    };
  };

#pragma unroll 1
  for (int step = 0; step < layout.steps; ++step) {
    const int first_line = ((blockIdx.x * layout.steps) + step) * layout.rows;
    if (first_line >= job.input.size.height * block.count()) break;
    // Load this step's rows through the prologue, coalesced, into the slots.
    const RowRuns own(layout, first_line, block.count());
    Slot::own().spare<RowRuns>() = own;
    read_slots<Ops>(job.input, runs_of(own));
    // Each thread takes its chunk into registers, padded beyond the row's end by the border rule.
    const RowPlace place(layout);
    Slot& slot = Slot::own();
    extend_chunk(filter, job.input.size.width - (place.chunk * kChunk),
                 [&](int j) -> float& { return (&slot)[j >> 5].pixel(j & (kChunk - 1)); });
    const auto pixels = slot.get<recursive::Chunk>();
    __syncwarp();
    if (place.chunk == 0) ends[place.row][0] = pixels.front();
    if (place.chunk == layout.chunks - 1) ends[place.row][1] = pixels.back();
    // Each chunk sends its tail sums both ways; a scan carries them along the row.
    recursive::Folded folded = recursive::fold(pixels);
    slot.send(recursive::send(filter, pixels, folded));
    __syncthreads();
    carry_along_rows(filter, layout, ends);
    __syncthreads();

    // Each chunk filters its own pixels, and adds the tails that have arrived.
    folded = recursive::filter_within(within, folded);
    Slot& again = Slot::own();
    again.put(recursive::receive(filter, folded, again.arrived()));
    // Store the rows from the slots, coalesced, through the epilogue.
    write_slots<Ops>(job.output, runs_of(again.spare<RowRuns>()));
  }
  block.end();
}

template <class Ops>
Kernel prepare_recursive_rows(const Pass& pass, const RecursiveFilter& pattern) {
  static_assert(RecursiveFilter::kMaxLength <= kThreads * kChunk);
  RowLayout layout;
  layout.chunks = round_up(pass.input.size.width, kOverhang) / kChunk;
  layout.inverse_chunks = 1.0F / layout.chunks;
  layout.rows = kThreads / layout.chunks;
  const int threads = round_up(layout.rows * layout.chunks, kWarp);
  reserve_shared(recursive_rows<Ops>, kThreads * sizeof(Slot));
  return {.launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
    // A few steps spread the cost of a block's start. With more, the launch ends unevenly.
    RowLayout own = layout;
    own.steps = std::min(views, 4);
    launch(recursive_rows<Ops>, divide_up(pass.input.size.height * views, own.rows * own.steps),
           {threads, threads * sizeof(Slot)}, stream, Job{buffers, pass.input, pass.output},
           pattern, own);
  }};
}

}  // namespace tomoprep::cuda
