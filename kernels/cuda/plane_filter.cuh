#pragma once

// A 2-D convolution through cuFFT, one view after another in one work area.

#include <algorithm>
#include <memory>

#include "kernels/cuda/cufft.hpp"
#include "kernels/cuda/reshape.cuh"

namespace tomoprep::cuda {

/// One view's padded frame in the work area, which cuFFT transforms in place.
struct Plane {
  PlaneFilter filter;
  int slot;
  float2* bins;

  /// Returns a real pixel. Before and after the transforms, the bins' memory holds real rows.
  __device__ float& at(int x, int y) const {
    return (&bins[static_cast<std::size_t>(y) * filter.bins()].x)[x];
  }
};

/// Pads the image to the period. The grid's x is the row, as only that index can reach 65536.
static __global__ void __launch_bounds__(kThreads)
    extend_plane(Buffers buffers, PassImage image, Size size, Plane plane) {
  const Size period = plane.filter.period;
  const int x = (blockIdx.y * kThreads) + threadIdx.x;
  if (x >= period.width) return;
  // Each thread copies one pixel; the padding repeats the nearest edge.
  plane.at(x, blockIdx.x) = *buffers.memory(plane.slot)
                                 .at(image, PlaneFilter::source(x, size.width, period.width),
                                     PlaneFilter::source(blockIdx.x, size.height, period.height));
}

/// Multiplies the spectrum by the filter's response. The grid's x is the row, as in extend_plane.
static __global__ void __launch_bounds__(kThreads) weigh_plane(Buffers buffers, Plane plane) {
  const int kx = (blockIdx.y * kThreads) + threadIdx.x;
  if (kx >= plane.filter.bins()) return;
  // Each thread scales one bin by its real gain.
  float2& bin = plane.bins[(static_cast<std::size_t>(blockIdx.x) * plane.filter.bins()) + kx];
  const float gain = plane.filter.gain(buffers.memory(plane.slot), kx, blockIdx.x);
  bin = {bin.x * gain, bin.y * gain};
}

/// Crops the filtered plane to the frame. A block takes one tile.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    cut_plane(const __grid_constant__ Job job, Plane plane) {
  BlockView block;
  if (!block.begin(job.buffers, plane.slot)) return;
  // Gather the tile from the plane; run the epilogue, store and measure.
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
