#pragma once

#include "kernels/cuda/read.cuh"

namespace tomoprep::cuda {

static_assert(FindBlades::kMaxCells == kThreads);

/// Samples the bands' profiles. A block takes one band at one end of the lines, and a thread one of
/// its cells.
template <class Ops>
__global__ void __launch_bounds__(kThreads)
    take_profiles(const __grid_constant__ Job job, const __grid_constant__ FindBlades find) {
  constexpr int kRuns = 4;  // Loads in flight.
  BlockView block;
  if (!block.begin(job.buffers, job.view())) return;
  const int band = job.tile_x();
  const int end = job.tile_y();
  const int index = threadIdx.x;
  if (index >= find.cells) return;
  const PlanMemory memory = block.memory();
  // Reset the result, so that search_profiles starts from no blade.
  if (band == 0 && index == 0) memory.at(find.result)[end] = {};
  const Lines& lines = find.lines;
  const int samples = find.samples();
  // Each thread loads its cell's samples through the prologue, and stores their mean.
  float sum = 0;
#pragma unroll 1
  for (int first = 0; first < samples; first += kRuns) {
    PixelRun<1> runs[kRuns];
    bool counts[kRuns];
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      const int line = find.sample_line(band, first + r);
      const int depth = find.sample_depth(index, first + r);
      const int position = lines.position(end, depth);
      runs[r] = block.run<1>(job.input.size, lines.x(line, position), lines.y(line, position));
      runs[r].counted = false;
      counts[r] = first + r < samples && find.has_image(memory, block.view(), line, end, depth);
    }
    read<Ops>(job.input, runs);
#pragma unroll
    for (int r = 0; r < kRuns; ++r) sum += counts[r] ? runs[r][0] : 0;
  }
  memory.at(find.profiles)[end][band][index] = sum / static_cast<float>(samples);
}

/// Searches the profiles for the innermost blade. The blocks along z share the trials at one end of
/// one view's lines.
static __global__ void __launch_bounds__(kThreads)
    search_profiles(Buffers buffers, const __grid_constant__ FindBlades find) {
  __shared__ BladeSearch search;
  __shared__ float2 found[kThreads];
  if (static_cast<int>(blockIdx.x) >= buffers.descriptor->count) return;
  const PlanMemory memory = buffers.memory(blockIdx.x);
  const int end = blockIdx.y;
  const int own = threadIdx.x;
  // Each thread smooths one cell of each band; then one thread per band takes the running maximum.
  for (int band = 0; band < find.bands && own < find.cells; ++band)
    search.smooth(find, memory.at(find.profiles)[end], band, own);
  __syncthreads();
  if (own < find.bands) search.accumulate(find, own);
  __syncthreads();
  // Stop early if no profile has a steep enough step, as in most frames.
  bool has_step = false;
  for (int band = 0; band < find.bands && own < BladeSearch::places(find); ++band)
    has_step |= search.has_step(find, band, own);
  if (!__syncthreads_or(has_step)) return;
  // The threads share the trials out, and each keeps its innermost blade.
  Blade best;
  for (int trial = (blockIdx.z * kThreads) + own; trial < BladeSearch::trials(find);
       trial += gridDim.z * kThreads)
    best = innermost(best, search.attempt(find, trial));
  // A tree reduction finds the block's innermost blade, which thread 0 merges into the result.
  for (int half = kThreads / 2; half > 0; half /= 2) {
    if (own >= half && own < 2 * half) found[own] = {best.depth, best.slope};
    __syncthreads();
    if (own < half) best = innermost(best, {found[own + half].x, found[own + half].y});
  }
  if (own == 0 && best.depth != Blade::kNone) {
    change_atomically(memory.at(find.result)[end], Blade{},
                      [&](Blade held) { return innermost(held, best); });
  }
}

template <class Ops>
Kernel prepare(const Pass& pass, const FindBlades& pattern) {
  const Kernel sampling = tiled(take_profiles<Ops>, pass, pattern, dim3(pattern.bands, 2));
  return {.launch = [=](const Buffers& buffers, int views, cudaStream_t stream) {
    sampling.launch(buffers, views, stream);
    // A trial is a long chain of dependent steps, so few views need many blocks to fill the GPU.
    constexpr int kBlocks = 256;
    const int shares = std::clamp(kBlocks / (2 * views), 1,
                                  std::max(divide_up(BladeSearch::trials(pattern), +kThreads), 1));
    launch(search_profiles, dim3(views, 2, shares), {kThreads}, stream, buffers, pattern);
  }};
}

}  // namespace tomoprep::cuda
