#pragma once

// Brings a thread's runs from memory into registers, through the pass's prologue.

#include <cstdint>

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/compiled.cuh"

namespace tomoprep::cuda {

/// Samples as they lie in memory. Narrow ones are converted straight from their part of a register,
/// where an array of them would be unpacked first.
template <class T, int kLanes>
struct Packed {
  static constexpr int kPerWord = kLanes == 1 ? 1 : 4 / sizeof(T);
  using Word = std::conditional_t<kPerWord == 1, T, unsigned>;

  Vector<Word, kLanes / kPerWord> words;

  __device__ void load(const T* address) {
    words = vector_at<kLanes / kPerWord>(reinterpret_cast<const Word*>(address));
  }
  /// Sets sample i. The words must start at 0, and each sample may be set only once.
  __device__ void set(int i, T sample) {
    if constexpr (kPerWord == 1) {
      words[i] = sample;
    } else {
      words[i / kPerWord] |= unsigned{static_cast<std::make_unsigned_t<T>>(sample)} << shift(i);
    }
  }
  __device__ T operator[](int i) const {
    if constexpr (kPerWord == 1) {
      return words[i];
    } else {
      return static_cast<T>(words[i / kPerWord] >> shift(i));
    }
  }
  __device__ static constexpr int shift(int i) { return i % kPerWord * 8 * sizeof(T); }
};

/// Whether every sample's magnitude is under `limit`, which also means that all are finite.
template <class T, int kLanes, int kRuns>
__device__ __forceinline__ bool all_below(const Packed<T, kLanes> (&samples)[kRuns], float limit) {
#if __CUDA_ARCH__ >= 900
  if constexpr (std::is_same_v<T, std::uint16_t> && kLanes == 4) {
    unsigned most = 0;  // One instruction takes in four samples.
#pragma unroll
    for (const auto& four : samples) most = __vimax3_u16x2(most, four.words[0], four.words[1]);
    return static_cast<float>(max(most & 0xffff, most >> 16)) < limit;
  } else
#endif
  {
    bool all = true;
#pragma unroll
    for (int i = 0; i < kLanes * kRuns; ++i)
      all &= absolute(samples[i / kLanes][i % kLanes]) < limit;
    return all;
  }
}

template <class T, int kLanes>
__device__ __forceinline__ const T* input_at(const PixelRun<kLanes>& run) {
  const View& view = run.view();
  const std::byte* row =
      view.input + (std::size_t{view.input_pitch} * static_cast<unsigned>(run.y));
  return reinterpret_cast<const T*>(row) + (run.x - run.shift) + run.shift;
}

/// Loads the runs from the input frame. Returns whether all samples are finite and unsaturated.
template <class T, int kLanes, int kRuns>
__device__ __forceinline__ bool load_frame(const Input& input, PixelRun<kLanes> (&runs)[kRuns]) {
  const T* addresses[kRuns];
#pragma unroll
  for (int r = 0; r < kRuns; ++r) addresses[r] = input_at<T>(runs[r]);
  Packed<T, kLanes> samples[kRuns];
  // One branch for all runs, so that their loads are in flight together.
  bool are_vectors = runs[0].alignment.input >= sizeof(T) * kLanes;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) are_vectors &= runs[r].has(kLanes - 1);
  if (are_vectors) [[likely]] {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) samples[r].load(addresses[r]);
  } else {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) {
      samples[r] = {};
#pragma unroll
      for (int i = 0; i < kLanes; ++i) {
        if (runs[r].has(i)) samples[r].set(i, __ldg(addresses[r] + i));
      }
    }
  }
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
#pragma unroll
    for (int i = 0; i < kLanes; ++i) runs[r][i] = samples[r][i];
  }
  return all_below(samples, input.saturation);
}

template <class Sample, int kLanes, int kRuns>
__device__ __forceinline__ void load(const Input& input, PixelRun<kLanes> (&runs)[kRuns]) {
  constexpr bool kAny = std::is_same_v<Sample, AnySample>;
  if (input.place == Place::frame || std::is_integral_v<Sample>) {
    bool are_sound = true;
    if constexpr (kAny) {
      with_sample_type(input.type, [&]<class T>(T) { are_sound = load_frame<T>(input, runs); });
    } else {
      are_sound = load_frame<Sample>(input, runs);
    }
    // One branch skips all runs' checks. Those for floats also suit the other types.
    if (are_sound) [[likely]]
      return;
#pragma unroll
    for (int r = 0; r < kRuns; ++r)
      check_input<std::conditional_t<kAny, float, Sample>>(runs[r], input.saturation);
  } else if (input.place == Place::image || !kAny) {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) runs[r].values = runs[r].read(input.image);
  } else {
#pragma unroll
    for (int r = 0; r < kRuns; ++r) runs[r].values = {};
  }
}

/// Loads the runs and takes them through the prologue. Lanes that are not valid may hold anything.
template <class Ops, Tile kTile = Tile::spread, int kLanes, int kRuns>
__device__ __forceinline__ void read(const Input& input, PixelRun<kLanes> (&runs)[kRuns]) {
  load_and_apply<kTile>(typename OpsTraits<Ops>::Prologue{}, input.prologue, runs,
                        [&] { load<typename OpsTraits<Ops>::Sample>(input, runs); });
}

/// Returns one pixel after the prologue, without adding to the view's counters.
template <class Ops>
__device__ __forceinline__ float read_pixel(const Input& input, const BlockView& block, int x,
                                            int y) {
  PixelRun<1> runs[1] = {block.run<1>(input.size, x, y)};
  runs[0].counted = false;
  read<Ops>(input, runs);
  return runs[0][0];
}

}  // namespace tomoprep::cuda
