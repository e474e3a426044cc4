#pragma once

#include <algorithm>

#include "base/order_statistics.hpp"
#include "kernels/cuda/read.cuh"

namespace tomoprep::cuda {

/// The lanes that share a list: one for each neighbour of a lone pixel.
inline constexpr int kListLanes = 8;
/// The lists that a group of lanes takes at a time, to keep several loads in flight.
inline constexpr int kListRuns = 4;
inline constexpr int kBlockLists = kThreads / kListLanes * kListRuns;

/// Returns the median of the values in a group's first `count` lanes. The other lanes must hold
/// infinity.
__device__ __forceinline__ float median_in_group(float own, int count) {
  const int member = threadIdx.x % kListLanes;
  int rank = 0;
#pragma unroll
  for (int i = 0; i < kListLanes; ++i) {
    const float other = __shfl_sync(kWholeWarp, own, i, kListLanes);
    rank += (i < member ? other <= own : other < own) ? 1 : 0;
  }
  const auto ranked = [&](int wanted) {
    const unsigned holders = __ballot_sync(kWholeWarp, rank == wanted) >> (lane_index() - member);
    return __shfl_sync(kWholeWarp, own, __ffs(holders) - 1, kListLanes);
  };
  const float lower = ranked((count - 1) / 2);
  const float upper = ranked(count / 2);
  return count % 2 == 1 ? upper : (0.5F * lower) + (0.5F * upper);
}

/// Returns the median of a list, computed by one thread. It serves lists longer than kListLanes,
/// which only pixels inside clusters have.
template <class Ops>
__device__ __forceinline__ float median_alone(const Input& input, const BlockView& block,
                                              const Point* sources, int count) {
  float values[SparseMedians::kMaxSources];
#pragma unroll 1
  for (int i = 0; i < count; ++i)
    values[i] = read_pixel<Ops>(input, block, sources[i].x, sources[i].y);
  return median_of_few(values, count);
}

/// Takes the median of each list, recomputing the prologue of the listed pixels. A group of
/// kListLanes lanes takes kListRuns lists.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    sparse_medians(const __grid_constant__ Job job, const __grid_constant__ SparseMedians medians) {
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const PlanMemory memory = block.memory();
  const std::uint32_t* first = memory.at(medians.first);
  const Point* sources = memory.at(medians.sources);
  const int member = threadIdx.x % kListLanes;
  const int done = ((job.tile_y() * job.tiles_x()) + job.tile_x()) * kBlockLists;
  // Stop if every list from this block's first on is empty.
  if (__ldg(first + min(done, medians.lists)) == __ldg(first + medians.lists)) return;
  const int own = done + (threadIdx.x / kListLanes * kListRuns);
  const auto start_of = [&](int r) { return __ldg(first + min(own + r, medians.lists)); };

  // Each lane loads one pixel of each of its group's lists, through the prologue.
  PixelRun<1> runs[kListRuns];
  int counts[kListRuns];
#pragma unroll
  for (int r = 0; r < kListRuns; ++r) {
    counts[r] = start_of(r + 1) - start_of(r);
    const Point source = member < counts[r] ? sources[start_of(r) + member] : Point{};
    runs[r] = block.run<1>(job.input.size, source.x, source.y);
    runs[r].counted = false;
  }
  read<Ops>(job.input, runs);
  // The group ranks each list by shuffles, and its lane r keeps the median of list r.
  float result = 0;
#pragma unroll
  for (int r = 0; r < kListRuns; ++r) {
    const float median = median_in_group(member < counts[r] ? runs[r][0] : INFINITY, counts[r]);
    if (member == r) result = median;
  }
  // Lane r redoes list r alone if it is too long for the group, and stores the median.
  const int count = member < kListRuns ? start_of(member + 1) - start_of(member) : 0;
  if (count > kListLanes)
    result = median_alone<Ops>(job.input, block, sources + start_of(member), count);
  if (count > 0) memory.at(medians.result)[own + member] = result;
}

template <class Ops>
Kernel prepare(const Pass& pass, const SparseMedians& pattern) {
  constexpr int kMostBlocks = 65535;  // The grid's limit.
  const int blocks = divide_up(pattern.lists, kBlockLists);
  return tiled(sparse_medians<Ops>, pass, pattern,
               dim3(std::min(blocks, kMostBlocks), divide_up(blocks, kMostBlocks)));
}

}  // namespace tomoprep::cuda
