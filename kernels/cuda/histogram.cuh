#pragma once

#include "kernels/cuda/read.cuh"

namespace tomoprep::cuda {

/// A tile is short, as a thread waits for each of its rows in turn. Its pixels must be few enough
/// to add up in 32-bit `rests`.
inline constexpr Size kHistogramTile{4 * kWarp, 8 * kWarps};
static_assert(kHistogramTile.pixels() <= 1 << (32 - Histogram::kRestBits));

/// Merges a warp's greatest input value, and its count, into the histogram's. The result does not
/// depend on the order.
__device__ __forceinline__ void add_top(Top own, Top& all) {
  const unsigned most = __float_as_uint(own.value);  // Positive floats order as their bits.
  unsigned greatest = most;
#pragma unroll
  for (int step = kWarp / 2; step > 0; step /= 2)
    greatest = max(greatest, __shfl_xor_sync(kWholeWarp, greatest, step));
  unsigned count = most == greatest ? own.count : 0;
#pragma unroll
  for (int step = kWarp / 2; step > 0; step /= 2) count += __shfl_xor_sync(kWholeWarp, count, step);
  if (lane_index() != 0 || count == 0) return;
  change_atomically(all, Top{},
                    [&](Top held) { return held + Top{__uint_as_float(greatest), count}; });
}

/// Builds each view's histogram. A block takes a tile of the region.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    count_values(const __grid_constant__ Job job, const __grid_constant__ HistogramSearch find) {
  // Clear the block's private histogram in shared memory.
  __shared__ unsigned counts[Histogram::kBins];
  __shared__ unsigned rests[Histogram::kBins];
  for (int bin = threadIdx.x; bin < Histogram::kBins; bin += kThreads) counts[bin] = rests[bin] = 0;
  __shared__ unsigned block_zigzags;
  if (threadIdx.x == 0) block_zigzags = 0;
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const int x =
      (find.region.x / 4 * 4) + (job.tile_x() * kHistogramTile.width) + (4 * lane_index());
  const int top = job.tile_y() * kHistogramTile.height;
  const int bottom = min(top + kHistogramTile.height, find.rows());
  // Each thread counts its pixels in the block's bins, and watches the input values for clipping.
  Top greatest;
  unsigned zigzags = 0;
  for (int row = top + warp_index(); row < bottom; row += kWarps) {
    const int y = find.region.y + (row * find.row_step());
    Quad runs[1] = {block.run(job.input.size, x, y)};
    Quad& run = runs[0];
    run.counted = false;
    load<AnySample>(job.input, runs);
    const Vector<float, 4> samples = run.values;
    apply_chain<Tile::spread>(Ops{}, job.input.prologue, runs);
    const unsigned excluded = find.excluded.bits(run.memory, run.view(), run.x, run.y, 4);
    int included = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (!find.region.contains(x + i, y) || (excluded >> i & 1) != 0) continue;
      atomicAdd(&counts[Histogram::bin_of(run[i])], 1);
      atomicAdd(&rests[Histogram::bin_of(run[i])], Histogram::rest_of(run[i]));
      if (samples[i] > 0) greatest = greatest + Top{samples[i], 1};
      ++included;
    }
    if (included == 4) zigzags += Histogram::zigzags_in(samples.lanes);
  }
  atomicAdd(&block_zigzags, zigzags);
  // The block adds its counts to the view's.
  Histogram& all = *block.memory().at(find.histogram);
  add_top(greatest, all.top);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&all.zigzags, block_zigzags);
  for (int bin = threadIdx.x; bin < Histogram::kBins; bin += kThreads) {
    if (counts[bin] == 0) continue;
    atomicAdd(&all.counts[bin], counts[bin]);
    atomicAdd(&all.rests[bin], rests[bin]);
  }
}

static_assert(AirSamples::kCount == kThreads && AirSamples::kSquare == 4);

/// Takes the AirSamples. A block takes one view, and a thread one square.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    sample_squares(const __grid_constant__ Job job, const __grid_constant__ HistogramSearch find) {
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const PlanMemory memory = block.memory();
  const Rect square = AirSamples::square(threadIdx.x, job.input.size);
  // Sum the square's pixels after the prologue.
  float sum = 0;
#pragma unroll 1
  for (int y = square.y; y < square.y + square.height; ++y) {
    Quad runs[1] = {block.run(job.input.size, square.x, y)};
    runs[0].counted = false;
    read<Ops>(job.input, runs);
#pragma unroll
    for (int i = 0; i < 4; ++i) sum += i < square.width ? runs[0][i] : 0;
  }
  // Store the mean, or 0 if the square's first pixel is excluded.
  const bool is_excluded = find.excluded.has(memory, block.view(), square.x, square.y);
  memory.at(find.found)->samples.means[threadIdx.x] =
      is_excluded ? 0 : sum / static_cast<float>(square.size().pixels());
}

/// Finds each view's brightest peak, and its brightness relative to the view before. A block takes
/// one view.
static __global__ void __launch_bounds__(kThreads)
    search_histogram(Buffers buffers, const __grid_constant__ HistogramSearch find) {
  __shared__ float ratios[AirSamples::kCount];
  const int view = blockIdx.x;
  if (view >= buffers.descriptor->count) return;
  const PlanMemory memory = buffers.memory(view);
  Histogram& all = *memory.at(find.histogram);
  HistogramSearch::Found& found = *memory.at(find.found);
  // All threads count the histogram's pixels and find its highest bin.
  __shared__ unsigned pixels;
  __shared__ int last;
  if (threadIdx.x == 0) pixels = last = 0;
  __syncthreads();
#pragma unroll
  for (int first = 0; first < Histogram::kBins; first += kThreads) {
    const int bin = first + threadIdx.x;
    if (const unsigned count = all.counts[bin]; count != 0) {
      atomicAdd(&pixels, count);
      atomicMax(&last, bin);
    }
  }
  __syncthreads();
  // Each thread compares one sample with the view before, and one thread finds the peak.
  const AirSamples& before = view == 0 ? memory.at(find.history)->samples
                                       : buffers.memory(view - 1).at(find.found)->samples;
  ratios[threadIdx.x] =
      AirSamples::ratio(before.means[threadIdx.x], found.samples.means[threadIdx.x]);
  if (threadIdx.x == 0) {
    found.peak = all.brightest_peak(pixels, last);
    found.ratio = 0;
    all.top = {};
    all.zigzags = 0;
  }
  __syncthreads();
  // The thread with the median ratio stores it, and all clear the histogram for the next launch.
  if (const float median = AirSamples::if_median(ratios, threadIdx.x); median > 0)
    found.ratio = median;
  for (int bin = threadIdx.x; bin < Histogram::kBins; bin += kThreads)
    all.rests[bin] = all.counts[bin] = 0;
}

/// Decides the air levels of the launch's views. It runs as a single block.
static __global__ void __launch_bounds__(kThreads)
    settle_air_levels(Buffers buffers, const __grid_constant__ HistogramSearch find,
                      bool can_clip) {
  const int views = buffers.descriptor->count;
  if (views == 0) return;
  // Keep the last view's samples for the next launch.
  const PlanMemory last = buffers.memory(views - 1);
  last.at(find.history)->samples.means[threadIdx.x] =
      last.at(find.found)->samples.means[threadIdx.x];
  // Thread 0 follows the air level through the views in order.
  for (int view = 0; view < views && threadIdx.x == 0; ++view)
    find.settle(buffers.descriptor->views[view], buffers.memory(view), can_clip);
}

template <class Ops>
Kernel prepare(const Pass& pass, const HistogramSearch& pattern) {
  const Size area{pattern.region.width + (pattern.region.x % 4), pattern.rows()};
  const Kernel counting = tiled(count_values<Ops>, pass, pattern, tiles_over(area, kHistogramTile));
  const Kernel sampling = tiled(sample_squares<Ops>, pass, pattern, 1);
  const bool can_clip = pattern.can_clip(pass.input.place == Place::frame);
  return {.launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
    counting.launch(buffers, views, stream);
    sampling.launch(buffers, views, stream);
    launch(search_histogram, views, {kThreads}, stream, buffers, pattern);
    launch(settle_air_levels, 1, {kThreads}, stream, buffers, pattern, can_clip);
  }};
}

}  // namespace tomoprep::cuda
