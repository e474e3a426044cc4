#pragma once

#include <algorithm>

#include "data/order_statistics.hpp"
#include "kernels/cuda/tile.cuh"

namespace tomoprep::cuda {

/// A thread takes one list, and recomputes the prologue of its pixels.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    sparse_medians(const __grid_constant__ Job job, const __grid_constant__ Medians medians) {
  BlockView block;
  if (!block.begin(job.buffers, blockIdx.x)) return;
  const Memory memory = block.memory();
  const std::uint32_t* first = memory.at(medians.first);
  for (int list = (blockIdx.y * kThreads) + threadIdx.x; list < medians.lists;
       list += gridDim.y * kThreads) {
    const Point* sources = memory.at(medians.sources) + first[list];
    const int count = first[list + 1] - first[list];
    float values[Medians::kMaxSources];
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      values[i] = read_pixel<Ops>(job.input, block, sources[i].x, sources[i].y);
    }
    if (count > 0) memory.at(medians.result)[list] = median_of_few(values, count);
  }
}

template <class Ops>
Kernel prepare(const Pass& pass, const Medians& core) {
  constexpr int kMostBlocks = 65535;  // The grid's limit.
  return tiled(sparse_medians<Ops>, pass, core,
               std::min(divide_up(core.lists, kThreads), kMostBlocks));
}

}  // namespace tomoprep::cuda
