#pragma once

#include "kernels/cuda/chunks.cuh"

namespace tomoprep::cuda {

/// One tile of a strip of columns, in the scratch buffer. A whole strip does not fit on the chip,
/// so recursive_columns saves each tile on its way down and reloads it on its way back up.
struct SavedTile {
  static constexpr int kRows = kWarps * kChunk;
  static constexpr int kCarriers = Slot::kWayQuads * kWarp;

  Vector<float, 4> pixels[kChunk / 4][kThreads];  ///< The tile's pixels, after the prologue.
  Vector<float, 4> entering[kCarriers];           ///< The sums that enter the tile from above.

  __device__ __forceinline__ void put(const recursive::Chunk& chunk) {
#pragma unroll
    for (int j = 0; j < kChunk; j += 4) {
      vector_at<4>(pixels[j / 4][threadIdx.x].lanes) = {
          {chunk[j], chunk[j + 1], chunk[j + 2], chunk[j + 3]}};
    }
  }

  /// Prefetches the tile's pixels into the L2 cache, one cache line for each thread.
  __device__ __forceinline__ void prefetch() const {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(pixels[0] + (threadIdx.x * kChunk / 4)));
  }

  __device__ __forceinline__ recursive::Chunk get() const {
    recursive::Chunk chunk;
#pragma unroll
    for (int j = 0; j < kChunk; j += 4) {
      const Vector<float, 4> quad = vector_at<4>(pixels[j / 4][threadIdx.x].lanes);
#pragma unroll
      for (int i = 0; i < 4; ++i) chunk[j + i] = quad[i];
    }
    return chunk;
  }
};

/// Returns pixel j of the thread's column, in its warp's slots.
__device__ __forceinline__ float& column_pixel(int j) {
  return Slot::all()[(warp_index() * kWarp) + j].pixel(lane_index());
}

/// Runs a RecursiveFilter along columns. A block takes a strip of 32 columns of one view, a tile at
/// a time, down and then up again. In a tile, a warp has one square of 32 x 32 pixels and a lane
/// one column of it, which is a chunk.
template <class Ops>
__global__ void __launch_bounds__(kThreads, tuned_blocks(3))
    recursive_columns(const __grid_constant__ Job job,
                      const __grid_constant__ RecursiveFilter filter) {
  __shared__ float ends[2][kWarp];
  const auto& within = share_within(filter);
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const Size size = job.input.size;
  const int chunks = divide_up(size.height, kChunk);
  const int tiles = divide_up(chunks, kWarps);
  const auto saved = [&](int tile) -> SavedTile& {
    const int strip = (job.view() * job.tiles_x()) + job.tile_x();
    return reinterpret_cast<SavedTile*>(job.buffers.work)[(strip * tiles) + tile];
  };
  const int left = job.tile_x() * kWarp;
  const auto runs_of = [&](int tile) {
    const int thread = optimization_barrier(threadIdx.x);
    const int top = (tile * SavedTile::kRows) + (thread / Slot::kGroup * Slot::kGroup);
    return [&, top, x = left + (4 * (thread % Slot::kGroup))](int batch, int r) {
      return block.run(size, x, top + batch + r);
    };
  };
  // Six warps run the scans. Each carries four of the 24 values, for all 32 columns.
  const bool carries = threadIdx.x < SavedTile::kCarriers;
  const auto carried = []() -> Vector<float, 4>& { return Slot::own().spare<Vector<float, 4>>(); };

  // Downward sweep: find the sums that enter each tile from above.
#pragma unroll 1
  for (int tile = 0; tile < tiles; ++tile) {
    // Load the tile through the prologue, and transpose it so that each thread holds a chunk.
    const int chunk = (tile * kWarps) + warp_index();
    read_slots<Ops>(job.input, runs_of(tile));
    if (chunk == chunks - 1) extend_chunk(filter, size.height - (chunk * kChunk), column_pixel);
    recursive::Chunk pixels;
#pragma unroll
    for (int j = 0; j < kChunk; ++j) pixels[j] = column_pixel(j);
    __syncwarp();
    if (chunk == 0) ends[0][lane_index()] = pixels.front();
    if (chunk == chunks - 1) ends[1][lane_index()] = pixels.back();
    // Each chunk saves its pixels for the upward sweep, and sends its tail sums down.
    saved(tile).put(pixels);
    Slot::own().put(recursive::send(filter, pixels, recursive::fold(pixels)).forward);
    __syncthreads();
    // The scan warps save the sums that enter the tile, and carry them across it.
    if (carries) {
      Slot* column = Slot::all() + (optimization_barrier(threadIdx.x) % kWarp);
      Carry<4> down(filter, optimization_barrier(warp_index()));
      tile == 0 ? down.start(ends[0][lane_index()]) : down.resume(carried());
      vector_at<4>(saved(tile).entering[threadIdx.x].lanes) = down.values;
#pragma unroll
      for (int n = 0; n < kWarps; ++n) down.advance(down.in<false>(column[n * kWarp]));
      carried() = down.values;
    }
    __syncthreads();
  }

  // Upward sweep: complete each tile's outputs.
#pragma unroll 1
  for (int tile = tiles - 1; tile >= 0; --tile) {
    // Each chunk reloads its pixels, and sends its tail sums both ways.
    const recursive::Chunk pixels = saved(tile).get();
    if (tile > 0) saved(tile - 1).prefetch();
    recursive::Folded folded = recursive::fold(pixels);
    Slot::own().send(recursive::send(filter, pixels, folded));
    Vector<float, 4> entering{};
    if (carries) entering = vector_at<4>(saved(tile).entering[threadIdx.x].lanes);
    __syncthreads();
    // Scans carry the sums down from the tile's saved entry, and up from the tile below.
    if (carries) {
      const int count = min(kWarps, chunks - (tile * kWarps));
      Slot* column = Slot::all() + (optimization_barrier(threadIdx.x) % kWarp);
      Carry<4> carry(filter, optimization_barrier(warp_index()));
      carry.resume(entering);
      carry.scan<kWarp, 4, false>(column, count);
      tile == tiles - 1 ? carry.start(ends[1][lane_index()]) : carry.resume(carried());
      carry.scan<-kWarp, 4, false>(column + ((count - 1) * kWarp), count);
      carried() = carry.values;
    }
    __syncthreads();
    // Each chunk filters its own pixels, and adds the tails that have arrived.
    folded = recursive::filter_within(within, folded);
    const recursive::Chunk results = recursive::receive(filter, folded, Slot::own().arrived());
    __syncwarp();
    // Transpose back to rows, and store through the epilogue.
#pragma unroll
    for (int j = 0; j < kChunk; ++j) column_pixel(j) = results[j];
    write_slots<Ops>(job.output, runs_of(tile));
  }
  block.end();
}

template <class Ops>
Kernel prepare_recursive_columns(const Pass& pass, const RecursiveFilter& pattern) {
  constexpr int kBytes = kThreads * sizeof(Slot);
  reserve_shared(recursive_columns<Ops>, kBytes);
  const int strips = divide_up(pass.input.size.width, kWarp);
  Kernel kernel = tiled(recursive_columns<Ops>, pass, pattern, strips, kBytes);
  kernel.view_work_bytes =
      sizeof(SavedTile) * strips * divide_up(pass.input.size.height, SavedTile::kRows);
  return kernel;
}

}  // namespace tomoprep::cuda
