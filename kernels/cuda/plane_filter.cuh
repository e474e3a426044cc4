#pragma once

// A 2-D convolution through cuFFT, view by view. Small planes go several at a time.

#include <algorithm>
#include <memory>

#include "kernels/cuda/branches.hpp"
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
  const std::size_t branch_bytes =
      plane_bytes +
      round_up<std::size_t>(std::max(forward->work_bytes(), inverse->work_bytes()), 256);
  // One small plane leaves most of the GPU idle, and 48 MiB of them stay in a Hopper's L2 cache.
  const int count = static_cast<int>(std::clamp<std::size_t>((48 << 20) / branch_bytes, 1, 8));
  const auto filter_view = [=](const Buffers& buffers, int slot, std::byte* work,
                               cudaStream_t stream) {
    forward->bind(stream, work + plane_bytes);
    inverse->bind(stream, work + plane_bytes);
    const Plane plane{pattern, slot, reinterpret_cast<float2*>(work)};
    launch(extend_plane, rows_of(pattern.period.width), {kThreads}, stream, buffers,
           pass.input.image, pass.input.size, plane);
    forward->forward(plane.bins);
    launch(weigh_plane, rows_of(pattern.bins()), {kThreads}, stream, buffers, plane);
    inverse->inverse(plane.bins);
    launch(cut_plane<Ops>, dim3(1, tiles.x, tiles.y), {kThreads}, stream,
           Job{buffers, pass.input, pass.output}, plane);
  };
  return {.blocks = static_cast<int>(tiles.x * tiles.y),
          .work_bytes = count * branch_bytes,
          .launch = [=, branches = std::make_shared<Branches>(count)](
                        const Buffers& buffers, int views, cudaStream_t stream) {
            branches->spread(views, stream, [&](int slot, int branch, cudaStream_t own) {
              filter_view(buffers, slot, buffers.work + (branch * branch_bytes), own);
            });
          }};
}

}  // namespace tomoprep::cuda
