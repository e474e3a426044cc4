#include <algorithm>

#include "kernels/cuda/block.cuh"

namespace tomoprep::cuda {
namespace {

template <int kCapacity>
__global__ void describe_launch(Descriptor* descriptor, int count,
                                const __grid_constant__ std::array<View, kCapacity> views) {
  if (threadIdx.x == 0) descriptor->count = count;
  if (static_cast<int>(threadIdx.x) >= count) return;
  const View view = views[threadIdx.x];
  descriptor->views[threadIdx.x] = view;
  *view.counts = {};
}

template <int kCapacity>
void send(Descriptor* descriptor, std::span<const View> views, cudaStream_t stream) {
  std::array<View, kCapacity> copy;
  std::copy(views.begin(), views.end(), copy.begin());
  launch(describe_launch<kCapacity>, 1, kCapacity, stream, descriptor,
         static_cast<int>(views.size()), copy);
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
