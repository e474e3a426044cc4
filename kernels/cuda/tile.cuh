#pragma once

// Moves a thread's runs between memory and registers, through the pass's chains.

#include <cstdint>

#include "kernels/cuda/block.cuh"
#include "kernels/samples.hpp"

namespace tomoprep::cuda {

/// A caller's frames have any pitch and no padding, so whole vectors cannot always be used.
template <int kLanes, class T>
__device__ __forceinline__ bool is_whole_vector(const Run<kLanes>& run, const T* address) {
  return run.valid == run.kAllLanes &&
         reinterpret_cast<std::uintptr_t>(address) % (sizeof(T) * kLanes) == 0;
}

template <class T, int kLanes, int kRuns>
__device__ __forceinline__ void load_frame(const Input& input, Run<kLanes> (&runs)[kRuns]) {
  const T* addresses[kRuns];
  bool vectors = true;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
    const View& view = runs[r].view();
    const std::byte* row = view.input + (static_cast<std::size_t>(runs[r].y) * view.input_pitch);
    addresses[r] = reinterpret_cast<const T*>(row) + runs[r].x;
    vectors &= is_whole_vector(runs[r], addresses[r]);
  }
  // One branch for all runs, so that their loads are in flight together.
  if (vectors) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      const Vector<T, kLanes> samples = vector_at<kLanes>(addresses[r]);
#pragma unroll
      for (int i = 0; i < kLanes; ++i) runs[r][i] = samples[i];
    }
  } else {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
#pragma unroll
      for (int i = 0; i < kLanes; ++i) runs[r][i] = runs[r].has(i) ? __ldg(addresses[r] + i) : T{};
    }
  }
#pragma unroll
  for (Run<kLanes>& run : runs) check_input<T>(run, input.saturation);
}

/// Loads the runs and takes them through the prologue. Lanes that are not valid hold anything.
template <class Ops, Tile kTile = Tile::spread, int kLanes, int kRuns>
__device__ __forceinline__ void read(const Input& input, Run<kLanes> (&runs)[kRuns]) {
  if (input.place == Place::frame) {
    with_sample_type(input.type, [&]<class T>(T) { load_frame<T>(input, runs); });
  } else if (input.place == Place::image) {
#pragma unroll
    for (Run<kLanes>& run : runs) run.values = run.read(input.image);
  } else {
#pragma unroll
    for (Run<kLanes>& run : runs) run.values = {};
  }
  apply_chain<Ops, kTile>(input.prologue, runs);
}

/// One pixel after the prologue, which is not counted.
template <class Ops>
__device__ __forceinline__ float read_pixel(const Input& input, const BlockView& block, int x,
                                            int y) {
  Run<1> runs[1] = {block.run<1>(input.size, x, y)};
  runs[0].counted = false;
  read<Ops>(input, runs);
  return runs[0][0];
}

template <int kRuns>
__device__ __forceinline__ void store(const Output& output, Quad (&runs)[kRuns]) {
#pragma unroll
  for (Quad& run : runs) check_output(run);
  if (output.place == Place::image) {
#pragma unroll
    for (Quad& run : runs) {
      if (run.valid != 0) vector_at<4>(run.memory.at(output.image, run.x, run.y)) = run.values;
    }
  } else if (output.place == Place::frame) {
#pragma unroll
    for (Quad& run : runs) {
      const View& view = run.view();
      std::byte* row = view.output + (static_cast<std::size_t>(run.y) * view.output_pitch);
      float* address = reinterpret_cast<float*>(row) + run.x;
      if (is_whole_vector(run, address)) {
        vector_at<4>(address) = run.values;
        continue;
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (run.has(i)) vector_at<1>(address + i)[0] = run[i];
      }
    }
  }
}

}  // namespace tomoprep::cuda
