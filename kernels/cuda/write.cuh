#pragma once

// Takes a thread's runs from registers to memory, through the pass's epilogue.

#include <cuda_fp16.h>

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/compiled.cuh"

namespace tomoprep::cuda {

/// Whether an output frame can be stored in vectors of `kLanes`. A caller's frames have any pitch
/// and no padding, so not all can.
template <class T, int kLanes>
__device__ __forceinline__ bool takes_vectors(Size size, unsigned alignment) {
  return size.width % kLanes == 0 && alignment >= sizeof(T) * kLanes;
}

template <class T>
__device__ __forceinline__ T* output_at(const Quad& run) {
  const View& view = run.view();
  std::byte* row = view.output + (std::size_t{view.output_pitch} * static_cast<unsigned>(run.y));
  return reinterpret_cast<T*>(row) + (run.x - run.shift) + run.shift;
}

/// Returns true if any of the thread's pixels is not finite, and perhaps if some are merely huge.
/// It tests one sum of their products, so one branch serves them all.
template <int kRuns>
__device__ __forceinline__ bool may_have_overflowed(Quad (&runs)[kRuns]) {
  float sum = 0;
#pragma unroll
  for (int r = 0; r < kRuns; ++r)
    sum = mad(runs[r][0], runs[r][1], mad(runs[r][2], runs[r][3], sum));
  return !is_finite(sum);
}

/// Stores the runs in the output frame as T, `kLanes` samples at a time.
template <class T, int kLanes, int kRuns>
__device__ __forceinline__ void store_frame(Quad (&runs)[kRuns]) {
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
    T* address = output_at<T>(runs[r]);
#pragma unroll
    for (int first = 0; first < 4; first += kLanes) {
      Vector<T, kLanes> samples;
#pragma unroll
      for (int i = 0; i < kLanes; ++i) samples[i] = static_cast<T>(runs[r][first + i]);
      if (runs[r].has(first)) vector_at<kLanes>(address + first) = samples;
    }
  }
}

template <int kRuns>
__device__ __forceinline__ void store(const Output& output, Quad (&runs)[kRuns]) {
  if (may_have_overflowed(runs) || output.type == DType::float16) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) check_output(runs[r], largest_of(output.type));
  }

  const unsigned alignment = runs[0].alignment.output;
  const bool is_floats = output.place == Place::frame && output.type == DType::float32;
  if (is_floats && takes_vectors<float, 4>(output.size, alignment)) {
    store_frame<float, 4>(runs);
  } else if (output.place == Place::image) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      const Quad& run = runs[r];
      if (run.has(0)) vector_at<4>(run.address_in(output.image)) = run.values;
    }
  } else if (is_floats) {
    takes_vectors<float, 2>(output.size, alignment) ? store_frame<float, 2>(runs)
                                                    : store_frame<float, 1>(runs);
  } else if (output.place == Place::frame) {
    takes_vectors<__half, 4>(output.size, alignment) ? store_frame<__half, 4>(runs)
                                                     : store_frame<__half, 1>(runs);
  }
}

/// Takes the runs through the epilogue and stores them.
template <class Ops, int kRuns>
__device__ __forceinline__ void write(const Output& output, Quad (&runs)[kRuns]) {
  load_and_apply<Tile::spread>(typename OpsTraits<Ops>::Epilogue{}, output.epilogue, runs, [] {});
  store(output, runs);
}

}  // namespace tomoprep::cuda
