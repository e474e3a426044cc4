#pragma once

// Moves a thread's runs between memory and registers, through the pass's chains.

#include <cstdint>

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/chain.cuh"

namespace tomoprep::cuda {

/// A caller's frames have any pitch and no padding, so whole vectors cannot always be used.
template <class T, int kLanes>
__device__ __forceinline__ bool takes_vectors(Size size, unsigned alignment) {
  return size.width % kLanes == 0 && alignment >= sizeof(T) * kLanes;
}

template <class T, int kLanes, int kRuns>
__device__ __forceinline__ void load_frame(const Input& input, Run<kLanes> (&runs)[kRuns]) {
  const T* addresses[kRuns];
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
    const View& view = runs[r].view();
    const std::byte* row =
        view.input + (std::size_t{view.input_pitch} * static_cast<unsigned>(runs[r].y));
    addresses[r] = reinterpret_cast<const T*>(row) + runs[r].x;
  }
  // One branch for all runs, so that their loads are in flight together.
  if (takes_vectors<T, kLanes>(input.size, runs[0].alignment.input)) {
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
  for (int r = 0; r < kRuns; ++r) check_input<T>(runs[r], input.saturation);
}

template <class Sample, class... Ops, int kLanes, int kRuns>
__device__ __forceinline__ void load(Compiled<Sample, Ops...> /*ops*/, const Input& input,
                                     Run<kLanes> (&runs)[kRuns]) {
  load_frame<Sample>(input, runs);
}

template <class... Ops, int kLanes, int kRuns>
__device__ __forceinline__ void load(TypeList<Ops...> /*ops*/, const Input& input,
                                     Run<kLanes> (&runs)[kRuns]) {
  if (input.place == Place::frame) {
    with_sample_type(input.type, [&]<class T>(T) { load_frame<T>(input, runs); });
  } else if (input.place == Place::image) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) runs[r].values = runs[r].read(input.image);
  } else {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) runs[r].values = {};
  }
}

/// Loads the runs and takes them through the prologue. Lanes that are not valid hold anything.
template <class Ops, Tile kTile = Tile::spread, int kLanes, int kRuns>
__device__ __forceinline__ void read(const Input& input, Run<kLanes> (&runs)[kRuns]) {
  load(Ops{}, input, runs);
  apply_chain<kTile>(Ops{}, input.prologue, runs);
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

/// A sum is not finite if any term is not, so one branch serves all of a thread's pixels.
template <int kRuns>
__device__ __forceinline__ bool may_have_overflowed(Quad (&runs)[kRuns]) {
  float sum = 0;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) sum += (runs[r][0] + runs[r][1]) + (runs[r][2] + runs[r][3]);
  return !is_finite(sum);
}

template <int kRuns>
__device__ __forceinline__ void store(const Output& output, Quad (&runs)[kRuns]) {
  if (may_have_overflowed(runs)) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) check_output(runs[r]);
  }

  const auto in_frame = [](const Quad& run) {
    const View& view = run.view();
    return reinterpret_cast<float*>(
               view.output + (std::size_t{view.output_pitch} * static_cast<unsigned>(run.y))) +
           run.x;
  };
  if (output.place == Place::image) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      const Quad& run = runs[r];
      if (run.valid != 0) vector_at<4>(run.memory.at(output.image, run.x, run.y)) = run.values;
    }
  } else if (output.place == Place::frame &&
             takes_vectors<float, 4>(output.size, runs[0].alignment.output)) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      if (runs[r].valid != 0) vector_at<4>(in_frame(runs[r])) = runs[r].values;
    }
  } else if (output.place == Place::frame) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (runs[r].has(i)) vector_at<1>(in_frame(runs[r]) + i)[0] = runs[r][i];
      }
    }
  }
}

}  // namespace tomoprep::cuda
