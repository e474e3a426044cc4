#pragma once

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/pixel_run.cuh"
#include "kernels/cuda/resources.hpp"

namespace tomoprep::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;
/// A pass's block is at most this many threads, in one dimension.
inline constexpr int kThreads = 256;
inline constexpr int kWarps = kThreads / kWarp;

/// Returns the blocks per multiprocessor for __launch_bounds__, which caps a kernel's registers.
/// The caps are tuned for Hopper, whose code needs fewer registers; elsewhere they would cause
/// spills.
constexpr int tuned_blocks([[maybe_unused]] int on_hopper) {
#if __CUDA_ARCH__ == 900
  return on_hopper;
#else
  return 2;
#endif
}

__device__ __forceinline__ int lane_index() { return threadIdx.x % kWarp; }
__device__ __forceinline__ int warp_index() { return threadIdx.x / kWarp; }

/// Atomically replaces an 8-byte value by `change(value)`, in a compare-and-swap loop. `guess` is
/// what the value is likely to be.
template <class T, class Change>
__device__ __forceinline__ void change_atomically(T& value, T guess, Change change) {
  using Bits = unsigned long long;
  for (auto seen = bits_as<Bits>(guess);;) {
    const auto wanted = bits_as<Bits>(change(bits_as<T>(seen)));
    if (wanted == seen) return;
    const Bits found = atomicCAS(reinterpret_cast<Bits*>(&value), seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}

/// The argument that every pass's kernel takes.
struct Job {
  Buffers buffers;
  Input input;
  Output output;
  bool views_first = true;  ///< Whether the view is the grid's fastest index, or its slowest.

  /// The block's view and tile, in a kernel that tiled() launches.
  __device__ int view() const { return views_first ? blockIdx.x : blockIdx.z; }
  __device__ int tile_x() const { return views_first ? blockIdx.y : blockIdx.x; }
  __device__ int tile_y() const { return views_first ? blockIdx.z : blockIdx.y; }
  __device__ int tiles_x() const { return views_first ? gridDim.y : gridDim.x; }
  __device__ int tiles_y() const { return views_first ? gridDim.z : gridDim.y; }
};

struct BlockShape {
  int threads;
  std::size_t shared_bytes = 0;  ///< Dynamic shared memory.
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

/// Raises a kernel's limit on dynamic shared memory, which is 48 KiB by default.
template <class... Parameters>
void reserve_shared(void (*kernel)(Parameters...), int bytes) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "reserve shared memory");
}

inline dim3 tiles_over(Size size, Size tile) {
  return dim3(divide_up(size.width, tile.width), divide_up(size.height, tile.height));
}

/// Prepares a pass that is one kernel, with `tiles` blocks for each view. Blocks that run together
/// share the cache: they take the same tile of all views if there are maps to share, and otherwise
/// neighbouring tiles, which share their halos and their pages of memory.
template <class AccessPattern, class... More>
Kernel tiled(void (*kernel)(Job, AccessPattern, More...), const Pass& pass,
             const AccessPattern& pattern, dim3 tiles, std::size_t shared_bytes = 0, More... more) {
  const bool views_first = pass.reads_maps();
  return {.blocks = static_cast<int>(tiles.x * tiles.y),
          .launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
            launch(kernel,
                   views_first ? dim3(views, tiles.x, tiles.y) : dim3(tiles.x, tiles.y, views),
                   {kThreads, shared_bytes}, stream,
                   Job{buffers, pass.input, pass.output, views_first}, pattern, more...);
          }};
}

/// A block's copy in shared memory of up to `kViews` entries of the descriptor, with their rows of
/// the angle table, and the block's partial counters for those views.
template <int kViews>
class BlockViews {
 public:
  /// Copies up to `most` views, from `first` on, to shared memory, and ends in a barrier. Returns
  /// false, for the whole block, if the launch has no such view.
  __device__ __forceinline__ bool begin(const Buffers& buffers, int first, int most = kViews) {
    buffers_ = &buffers;
    first_ = first;
    const int count = min(most, __ldg(&buffers.descriptor->count) - first);
    if (threadIdx.x == 0) {
      shared().count = count;
      shared().input_alignment = __ldg(&buffers.descriptor->alignment.input);
      shared().output_alignment = __ldg(&buffers.descriptor->alignment.output);
    }
    const int* words = reinterpret_cast<const int*>(&buffers.descriptor->views[first]);
    const int staged = kViews == 1 ? 1 : count;  // One view need not wait for the count.
#pragma unroll 1
    for (int i = threadIdx.x; i < staged * kViewWords; i += blockDim.x) {
      shared().views[i] = __ldg(words + i);
    }
#pragma unroll 1
    for (int i = threadIdx.x; i < staged * kCounters; i += blockDim.x) shared().counts[i] = 0;
    __syncthreads();
    return count > 0;
  }

  /// Adds the block's counts to the views'. Integer sums do not depend on the blocks' order.
  __device__ __forceinline__ void end() const {
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < count() * kCounters; i += blockDim.x) {
      const unsigned own = shared().counts[i];
      if (own != 0) atomicAdd(&view(i / kCounters).counts->values[i % kCounters], own);
    }
  }

  __device__ int first() const { return first_; }
  __device__ int count() const { return shared().count; }
  __device__ static const View& view(int slot = 0) {
    return reinterpret_cast<const View*>(shared().views)[slot];
  }
  __device__ PlanMemory memory(int slot = 0) const { return buffers_->memory(first_ + slot); }

  /// Returns the run at (x, y) in frames of `size`, with no values yet. x is a multiple of kLanes.
  /// A run outside the frame has no valid lane.
  template <int kLanes = 4>
  __device__ __forceinline__ PixelRun<kLanes> run(Size size, int x, int y, int slot = 0) const {
    // The axes are tested separately, so that runs in one row or column share that half of the
    // work.
    const bool has_x = static_cast<unsigned>(x) < static_cast<unsigned>(size.width);
    const bool has_y = static_cast<unsigned>(y) < static_cast<unsigned>(size.height);
    PixelRun<kLanes> run;
    run.x = has_x ? x : 0;
    run.y = has_y ? y : 0;
    run.shift = 0;
    run.valid = has_x && has_y ? size.width - x : 0;
    run.counted = true;
    run.of_view = &view(slot);
    run.counts = reinterpret_cast<Tally<std::uint32_t>*>(shared().counts) + slot;
    run.memory = memory(slot);
    run.alignment = {shared().input_alignment, shared().output_alignment};
    return run;
  }

 private:
  static constexpr int kViewWords = sizeof(View) / sizeof(int);

  struct Shared {
    alignas(16) int views[kViews * kViewWords];
    unsigned counts[kViews * kCounters];
    // These are in shared memory so that they take no registers across a barrier.
    int count;
    unsigned input_alignment;
    unsigned output_alignment;
  };

  __device__ static Shared& shared() {
    __shared__ Shared storage;
    return storage;
  }

  const Buffers* buffers_;
  int first_;
};

using BlockView = BlockViews<1>;

}  // namespace tomoprep::cuda
