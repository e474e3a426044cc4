#include <algorithm>
#include <bit>

#include "kernels/cuda/block.cuh"

namespace tomoprep::cuda {
namespace {

/// Copies a launch's views from the kernel's arguments into the descriptor.
template <int kCapacity>
__global__ void describe_launch(Descriptor* descriptor, int count, Alignment alignment,
                                const __grid_constant__ std::array<View, kCapacity> views) {
  // Thread 0 writes what the views have in common.
  if (threadIdx.x == 0) {
    descriptor->count = count;
    descriptor->alignment = alignment;
  }
  // Each thread copies one view, and zeroes its counters.
  if (static_cast<int>(threadIdx.x) >= count) return;
  const View view = views[threadIdx.x];
  descriptor->views[threadIdx.x] = view;
  *view.counts = {};
}

Alignment alignment_of(std::span<const View> views) {
  std::uintptr_t input = 16;
  std::uintptr_t output = 16;
  for (const View& view : views) {
    input |= reinterpret_cast<std::uintptr_t>(view.input) | view.input_pitch;
    output |= reinterpret_cast<std::uintptr_t>(view.output) | view.output_pitch;
  }
  return {1U << std::countr_zero(input), 1U << std::countr_zero(output)};
}

template <int kCapacity>
void send(Descriptor* descriptor, std::span<const View> views, cudaStream_t stream) {
  std::array<View, kCapacity> copy;
  std::copy(views.begin(), views.end(), copy.begin());
  launch(describe_launch<kCapacity>, 1, {kCapacity}, stream, descriptor,
         static_cast<int>(views.size()), alignment_of(views), copy);
}

}  // namespace

void describe(Descriptor* descriptor, std::span<const View> views, cudaStream_t stream) {
  if (views.size() == 1) return send<1>(descriptor, views, stream);
  send<kMaxLaunchViews>(descriptor, views, stream);
}

bool has_kernels() {
  cudaFuncAttributes attributes{};
  if (cudaFuncGetAttributes(&attributes, describe_launch<1>) == cudaSuccess) return true;
  static_cast<void>(cudaGetLastError());
  return false;
}

}  // namespace tomoprep::cuda
