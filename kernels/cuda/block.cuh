#pragma once

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/resources.hpp"
#include "kernels/cuda/run.cuh"

namespace tomoprep::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;
/// Every pass's block is this many threads in one dimension.
inline constexpr int kThreads = 256;
inline constexpr int kWarps = kThreads / kWarp;

__device__ __forceinline__ int lane_index() { return threadIdx.x % kWarp; }
__device__ __forceinline__ int warp_index() { return threadIdx.x / kWarp; }

/// What every pass's kernel is given.
struct Job {
  Buffers buffers;
  Input input;
  Output output;
};

struct BlockShape {
  int threads;
  std::size_t shared_bytes = 0;  ///< Dynamic.
};

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, BlockShape block, cudaStream_t stream,
            const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block.threads;
  config.dynamicSmemBytes = block.shared_bytes;
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

inline dim3 tiles_over(Size size, Size tile) {
  return dim3(divide_up(size.width, tile.width), divide_up(size.height, tile.height));
}

/// A pass that is one kernel, with `tiles` blocks for each view. The view is the grid's fastest
/// index, so blocks that run together share their part of the calibration maps in the cache.
template <class Core>
Kernel tiled(void (*kernel)(Job, Core), const Pass& pass, const Core& core, dim3 tiles,
             std::size_t shared_bytes = 0) {
  return {.blocks = static_cast<int>(tiles.x * tiles.y),
          .launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
            launch(kernel, dim3(views, tiles.x, tiles.y), {kThreads, shared_bytes}, stream,
                   Job{buffers, pass.input, pass.output}, core);
          }};
}

/// A block's copy in shared memory of up to `kViews` entries of the descriptor, with their rows of
/// the angle table, and its share of their counts.
template <int kViews>
class BlockViews {
 public:
  /// Takes the views from `first` on. False, for the whole block, where the launch has none.
  __device__ __forceinline__ bool begin(const Buffers& buffers, int first) {
    buffers_ = &buffers;
    first_ = first;
    count_ = min(kViews, __ldg(&buffers.descriptor->count) - first);
    alignment_ = {__ldg(&buffers.descriptor->alignment.input),
                  __ldg(&buffers.descriptor->alignment.output)};
    const int* words = reinterpret_cast<const int*>(&buffers.descriptor->views[first]);
    const int staged = kViews == 1 ? 1 : count_;  // One view need not wait for the count.
#pragma unroll 1
    for (int i = threadIdx.x; i < staged * kViewWords; i += kThreads) {
      shared().views[i] = __ldg(words + i);
    }
#pragma unroll 1
    for (int i = threadIdx.x; i < staged * kCounters; i += kThreads) shared().counts[i] = 0;
    __syncthreads();
    return count_ > 0;
  }

  /// Adds the block's counts to the views'. Integer sums do not depend on the blocks' order.
  __device__ __forceinline__ void end() const {
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < count_ * kCounters; i += kThreads) {
      const unsigned count = shared().counts[i];
      if (count != 0) atomicAdd(&view(i / kCounters).counts->values[i % kCounters], count);
    }
  }

  __device__ int first() const { return first_; }
  __device__ int count() const { return count_; }
  __device__ Memory memory(int slot = 0) const { return buffers_->memory(first_ + slot); }

  /// The run at (x, y) in frames of `size`, with no values yet. x is a multiple of kLanes. Outside
  /// the frame it has no valid lane.
  template <int kLanes = 4>
  __device__ __forceinline__ Run<kLanes> run(Size size, int x, int y, int slot = 0) const {
    const bool inside = size.contains(x, y);
    Run<kLanes> run;
    run.x = inside ? x : 0;
    run.y = inside ? y : 0;
    run.valid = inside ? (1U << min(kLanes, size.width - x)) - 1 : 0;
    run.counted = true;
    run.of_view = &view(slot);
    run.counts = reinterpret_cast<Counts*>(shared().counts) + slot;
    run.memory = memory(slot);
    run.alignment = alignment_;
    return run;
  }

 private:
  static constexpr int kViewWords = sizeof(View) / sizeof(int);

  struct Shared {
    alignas(16) int views[kViews * kViewWords];
    unsigned counts[kViews * kCounters];
  };

  __device__ static Shared& shared() {
    __shared__ Shared storage;
    return storage;
  }
  __device__ static const View& view(int slot) {
    return reinterpret_cast<const View*>(shared().views)[slot];
  }

  const Buffers* buffers_;
  int first_;
  int count_;
  Alignment alignment_;
};

using BlockView = BlockViews<1>;

}  // namespace tomoprep::cuda
