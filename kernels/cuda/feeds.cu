#include <algorithm>

#include "kernels/cuda/block.cuh"

namespace tomoprep::cuda {
namespace {

using Sources = std::array<const std::byte*, kMaxLaunchViews>;

/// Each thread moves 16 bytes of one view's feed from the host's memory.
__global__ void __launch_bounds__(kThreads)
    fetch_feed(Buffers buffers, const __grid_constant__ Sources sources, std::size_t offset,
               int words) {
  const int word = (blockIdx.x * kThreads) + threadIdx.x;
  if (word >= words) return;
  reinterpret_cast<uint4*>(buffers.memory(blockIdx.y).own + offset)[word] =
      reinterpret_cast<const uint4*>(sources[blockIdx.y])[word];
}

/// As many bytes as a kernel's arguments have room for.
using Parcel = std::array<std::byte, 3968>;

__global__ void __launch_bounds__(kThreads)
    put_parcel(std::byte* to, const __grid_constant__ Parcel parcel, int bytes) {
  for (int i = threadIdx.x; i < bytes; i += kThreads) to[i] = parcel[i];
}

}  // namespace

void put(void* to, std::span<const std::byte> bytes, cudaStream_t stream) {
  Parcel parcel{};
  for (std::size_t done = 0; done < bytes.size(); done += parcel.size()) {
    const std::size_t count = std::min(parcel.size(), bytes.size() - done);
    std::copy_n(&bytes[done], count, parcel.begin());
    launch(put_parcel, 1, {kThreads}, stream, static_cast<std::byte*>(to) + done, parcel,
           static_cast<int>(count));
  }
}

void upload_feed(const Buffers& buffers, std::size_t offset,
                 std::span<const std::byte* const> pinned, std::size_t bytes, cudaStream_t stream) {
  // A copy costs several microseconds for each view, which only large feeds repay.
  constexpr std::size_t kMostFetched = 1 << 20;
  if (bytes > kMostFetched) {
    for (int view = 0; view < std::ssize(pinned); ++view)
      copy(buffers.memory(view).own + offset, pinned[view], bytes, stream);
    return;
  }
  Sources sources{};
  std::ranges::copy(pinned, sources.begin());
  // With no bytes, the launch only loads the code.
  const int words = static_cast<int>(divide_up(bytes, sizeof(uint4)));
  launch(fetch_feed,
         dim3(std::max(1, divide_up(words, +kThreads)), std::max<int>(1, pinned.size())),
         {kThreads}, stream, buffers, sources, offset, words);
}

}  // namespace tomoprep::cuda
