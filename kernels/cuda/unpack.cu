#include "kernels/cuda/block.cuh"

namespace tomoprep::cuda {
namespace {

struct PackedFrame {
  const std::byte* data;
  std::size_t pitch;
};
using PackedFrames = std::array<PackedFrame, kMaxLaunchViews>;

/// A block takes one row of one view, and a thread every kThreads-th of its pixels.
__global__ void __launch_bounds__(kThreads)
    unpack_rows(Buffers buffers, const __grid_constant__ PackedFrames frames, Unpacking unpacking) {
  const PackedFrame& frame = frames[blockIdx.y];
  const std::byte* from = frame.data + (blockIdx.x * frame.pitch);
  std::byte* to = unpacking.row(buffers.memory(blockIdx.y), blockIdx.x);
  for (int x = threadIdx.x; x < unpacking.size.width && frame.data != nullptr; x += kThreads)
    unpack_pixel(unpacking.packing, from, to, x);
}

}  // namespace

void unpack(const Buffers& buffers, const Unpacking& unpacking, std::span<const View> views,
            cudaStream_t stream) {
  PackedFrames frames{};
  for (std::size_t i = 0; i < views.size(); ++i) frames[i] = {views[i].input, views[i].input_pitch};
  // With no views, the launch only loads the code.
  launch(unpack_rows, dim3(unpacking.size.height, std::max<int>(1, views.size())), {kThreads},
         stream, buffers, frames, unpacking);
}

}  // namespace tomoprep::cuda
