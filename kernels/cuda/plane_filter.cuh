#pragma once

// A 2-D convolution through cuFFT, one view after another in one work area.

#include <algorithm>
#include <memory>

#include "kernels/cuda/cufft.hpp"
#include "kernels/cuda/reshape.cuh"

namespace tomoprep::cuda {

struct Plane {
  PlaneFilter filter;
  int slot;
  float2* bins;

  /// Before and after the transforms, the same memory holds real rows.
  __device__ float& at(int x, int y) const {
    return (&bins[static_cast<std::size_t>(y) * filter.bins()].x)[x];
  }
};

// In these two, the grid's x is the row, as only that index reaches 65536.
static __global__ void __launch_bounds__(kThreads)
    extend_plane(Buffers buffers, PassImage image, Size size, Plane plane) {
  const Size period = plane.filter.period;
  const int x = (blockIdx.y * kThreads) + threadIdx.x;
  if (x >= period.width) return;
  plane.at(x, blockIdx.x) = *buffers.memory(plane.slot)
                                 .at(image, PlaneFilter::source(x, size.width, period.width),
                                     PlaneFilter::source(blockIdx.x, size.height, period.height));
}

static __global__ void __launch_bounds__(kThreads) weigh_plane(Buffers buffers, Plane plane) {
  const int kx = (blockIdx.y * kThreads) + threadIdx.x;
  if (kx >= plane.filter.bins()) return;
  float2& bin = plane.bins[(static_cast<std::size_t>(blockIdx.x) * plane.filter.bins()) + kx];
  const float gain = plane.filter.gain(buffers.memory(plane.slot), kx, blockIdx.x);
  bin = {bin.x * gain, bin.y * gain};
}

template <class Ops>
__global__ void __launch_bounds__(kThreads)
    cut_plane(const __grid_constant__ Job job, Plane plane) {
  BlockView block;
  if (!block.begin(job.buffers, plane.slot)) return;
  gather_tile<Ops>(job, block, [&](int x, int y) { return plane.at(x, y); });
}

template <class Ops>
Kernel prepare(const Pass& pass, const PlaneFilter& pattern) {
  const auto forward = std::make_shared<FftPlan>(pattern.period, false);
  const auto inverse = std::make_shared<FftPlan>(pattern.period, true);
  const auto plane_bytes =
      round_up<std::size_t>(sizeof(float2) * pattern.bins() * pattern.period.height, 256);
  const dim3 tiles = tiles_over(pass.output.size, kGatherTile);
  const auto rows_of = [height = pattern.period.height](int width) {
    return dim3(height, divide_up(width, kThreads));
  };
  return {.blocks = static_cast<int>(tiles.x * tiles.y),
          .work_bytes = plane_bytes + std::max(forward->work_bytes(), inverse->work_bytes()),
          .launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
            forward->bind(stream, buffers.work + plane_bytes);
            inverse->bind(stream, buffers.work + plane_bytes);
            for (int slot = 0; slot < views; ++slot) {
              const Plane plane{pattern, slot, reinterpret_cast<float2*>(buffers.work)};
              launch(extend_plane, rows_of(pattern.period.width), {kThreads}, stream, buffers,
                     pass.input.image, pass.input.size, plane);
              forward->forward(plane.bins);
              launch(weigh_plane, rows_of(pattern.bins()), {kThreads}, stream, buffers, plane);
              inverse->inverse(plane.bins);
              launch(cut_plane<Ops>, dim3(1, tiles.x, tiles.y), {kThreads}, stream,
                     Job{buffers, pass.input, pass.output}, plane);
            }
          }};
}

}  // namespace tomoprep::cuda
