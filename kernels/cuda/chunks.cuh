#pragma once

// The parts that the recursive filter's two kernels share. A thread holds one chunk of a line in
// registers, and has one slot of shared memory. A warp's slots stage pixels between coalesced
// global accesses and the threads' chunks. Between the load and the store, a slot holds the sums
// that its chunk sends, and then those that arrive.

#include "kernels/cuda/read.cuh"
#include "kernels/cuda/write.cuh"
#include "kernels/recursive.hpp"

namespace tomoprep::cuda {

using recursive::kChunk;

/// One thread's shared memory. A quad is four floats.
struct Slot {
  static constexpr int kWayQuads = recursive::kCarried / 4;
  /// The number of lanes that together read a chunk's length of one row.
  static constexpr int kGroup = kChunk / 4;

  /// The number of quads is odd, so that neighbouring slots start in different banks.
  Vector<float, 4> quads[(2 * kWayQuads) + 1];

  __device__ static Slot* all() {
    extern __shared__ float4 dynamic[];
    return reinterpret_cast<Slot*>(dynamic);
  }
  __device__ static Slot& own() { return all()[optimization_barrier(threadIdx.x)]; }

  __device__ float& pixel(int index) { return quads[0].lanes[index]; }

  /// Returns the slot's last quad, where a thread can keep a value that would otherwise hold
  /// registers.
  template <class T>
  __device__ T& spare() {
    static_assert(sizeof(T) <= sizeof(quads[0]));
    return reinterpret_cast<T&>(quads[2 * kWayQuads]);
  }

  template <std::size_t kCount>
  __device__ __forceinline__ void put(const std::array<float, kCount>& values, int first = 0) {
#pragma unroll
    for (int i = 0; i < static_cast<int>(kCount); i += 4) {
      quads[first + (i / 4)] = {{values[i], values[i + 1], values[i + 2], values[i + 3]}};
    }
  }

  template <class Values>
  __device__ __forceinline__ Values get(int first = 0) const {
    Values values;
#pragma unroll
    for (int i = 0; i < static_cast<int>(values.size()); i += 4) {
      const Vector<float, 4> quad = quads[first + (i / 4)];
#pragma unroll
      for (int lane = 0; lane < 4; ++lane) values[i + lane] = quad[lane];
    }
    return values;
  }

  __device__ __forceinline__ void send(const recursive::Sent& sent) {
    put(sent.forward);
    put(sent.backward, kWayQuads);
  }
  __device__ __forceinline__ recursive::Sent arrived() const {
    return {get<recursive::CarriedSums>(), get<recursive::CarriedSums>(kWayQuads)};
  }
};

/// One thread's part of a scan: `kWidth` of the values that are carried along a line in one
/// direction.
template <int kWidth>
class Carry {
 public:
  using Values = Vector<float, kWidth>;

  /// Takes the carried values from `kWidth` * `index` on.
  __device__ __forceinline__ Carry(const RecursiveFilter& filter, int index)
      : filter_(filter), first_(kWidth * index) {
#pragma unroll
    for (int i = 0; i < kWidth / 2; ++i) kept_[i] = filter.kept[first_ + (2 * i)];
  }

  __device__ __forceinline__ void start(float end_value) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = filter_.beyond[first_ + i] * end_value;
  }
  __device__ void resume(Values from) { values = from; }

  template <bool kBackward>
  __device__ __forceinline__ Values& in(Slot& slot) const {
    return reinterpret_cast<Values&>(slot.pixel((kBackward ? recursive::kCarried : 0) + first_));
  }

  /// Advances the recurrence across a chunk that has sent `sent`.
  __device__ __forceinline__ void advance(const Values sent) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = mad(kept_[i / 2], values[i], sent[i]);
  }

  /// Scans `count` chunks, kStep slots apart, and replaces what each has sent by what arrives
  /// there: an exclusive scan. The rest of the block waits for this, so the loads run kAhead chunks
  /// ahead. With kWhole, `count` must be a multiple of kAhead.
  template <int kStep, int kAhead, bool kWhole>
  __device__ __forceinline__ void scan(Slot* slots, int count) {
    const auto at = [&](int n) -> Values& { return in<(kStep < 0)>(slots[n * kStep]); };
    Values sent[kAhead] = {};
#pragma unroll
    for (int n = 0; n < kAhead; ++n) {
      if (kWhole || n < count) sent[n] = at(n);
    }
#pragma unroll 1
    for (; count > 0; count -= kAhead, slots += kAhead * kStep) {
#pragma unroll
      for (int n = 0; n < kAhead; ++n) {
        if (!kWhole && n >= count) break;
        at(n) = values;
        advance(sent[n]);
        if ((kWhole ? 0 : n) + kAhead < count) sent[n] = at(n + kAhead);
      }
    }
  }

  Values values;

 private:
  const RecursiveFilter& filter_;
  int first_;
  float kept_[kWidth / 2];
};

/// Copies the filter's matrices to shared memory, from where one instruction loads four elements. A
/// barrier must follow.
__device__ __forceinline__ const RecursiveFilter::Within& share_within(
    const RecursiveFilter& filter) {
  __shared__ alignas(16) RecursiveFilter::Within within;
#pragma unroll 1
  for (int i = threadIdx.x; i < static_cast<int>(within[0].size()); i += blockDim.x) {
    within[0][i] = filter.within[0][i];
    within[1][i] = filter.within[1][i];
  }
  return within;
}

/// The runs in a batch. A thread's eight runs go in two batches.
inline constexpr int kChunkRuns = 4;

/// Returns where the thread's run r is staged: in slot r of the thread's group of lanes.
__device__ __forceinline__ Vector<float, 4>& place_of_run(int r) {
  return (Slot::all() + (threadIdx.x / Slot::kGroup * Slot::kGroup))[r]
      .quads[threadIdx.x % Slot::kGroup];
}

/// Fills the warp's slots with pixels, through the prologue. Run first + r is `run_at(first, r)`.
template <class Ops, class RunAt>
__device__ __forceinline__ void read_slots(const Input& input, RunAt run_at) {
#pragma unroll 1
  for (int first = 0; first < Slot::kGroup; first += kChunkRuns) {
    Quad runs[kChunkRuns];
#pragma unroll
    for (int r = 0; r < kChunkRuns; ++r) runs[r] = run_at(first, r);
    read<Ops>(input, runs);
#pragma unroll
    for (int r = 0; r < kChunkRuns; ++r) place_of_run(first + r) = runs[r].values;
  }
  __syncwarp();
}

/// Stores the pixels in the warp's slots, through the epilogue. Run first + r is `run_at(first,
/// r)`.
template <class Ops, class RunAt>
__device__ __forceinline__ void write_slots(const Output& output, RunAt run_at) {
  __syncwarp();
#pragma unroll 1
  for (int first = 0; first < Slot::kGroup; first += kChunkRuns) {
    Quad runs[kChunkRuns];
#pragma unroll
    for (int r = 0; r < kChunkRuns; ++r) {
      runs[r] = run_at(first, r);
      runs[r].values = place_of_run(first + r);
    }
    write<Ops>(output, runs);
  }
  __syncwarp();
}

/// Pads a chunk that holds only `count` of the line's pixels, perhaps none, by the border rule.
/// `pixel(j)` is the chunk's pixel j; a negative j reaches into earlier chunks.
template <class Pixel>
__device__ __forceinline__ void extend_chunk(const RecursiveFilter& filter, int count,
                                             Pixel pixel) {
  if (count >= kChunk) return;
  const float beyond = filter.keeps_ends ? pixel(count - 1) : 0;
#pragma unroll 1
  for (int j = max(count, 0); j < kChunk; ++j) pixel(j) = beyond;
}

}  // namespace tomoprep::cuda
