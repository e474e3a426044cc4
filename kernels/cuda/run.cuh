#pragma once

#include "kernels/chain.hpp"
#include "kernels/memory.hpp"
#include "kernels/view.hpp"

namespace tomoprep::cuda {

/// `kLanes` neighbouring values, which move in one access.
template <class T, int kLanes>
struct alignas(sizeof(T) * kLanes) Vector {
  T lanes[kLanes];

  __device__ T& operator[](int i) { return lanes[i]; }
  __device__ const T& operator[](int i) const { return lanes[i]; }
};

template <int kLanes, class T>
__device__ __forceinline__ Vector<T, kLanes>& vector_at(T* address) {
  __builtin_assume(__isGlobal(address));
  return *reinterpret_cast<Vector<T, kLanes>*>(address);
}

template <int kLanes, class T>
__device__ __forceinline__ const Vector<T, kLanes>& vector_at(const T* address) {
  return vector_at<kLanes>(const_cast<T*>(address));
}

/// Neighbouring pixels of one row in a thread's registers, as kernels/chain.hpp describes them.
/// Its position is always inside the frame, so that reading a map there is safe.
template <int kLanes>
struct Run {
  static constexpr unsigned kAllLanes = (1U << kLanes) - 1;

  Vector<float, kLanes> values;
  int x;
  int y;
  unsigned valid;  ///< A bit for each lane that is a pixel of the frame.
  bool counted;    ///< Whether this is the one run that counts these pixels.
  const View* of_view;
  Counts* counts;
  Memory memory;

  __device__ static constexpr int size() { return kLanes; }
  __device__ float& operator[](int i) { return values[i]; }
  __device__ const View& view() const { return *of_view; }
  __device__ bool has(int lane) const { return (valid >> lane & 1) != 0; }

  template <class Plane>
  __device__ Vector<float, kLanes> read(Plane plane) const {
    return vector_at<kLanes>(memory.at(plane, x, y));
  }
  template <class Handle>
  __device__ const auto* at(Handle handle) const {
    return memory.at(handle);
  }

  template <class Predicate>
  __device__ __forceinline__ bool count_if(Counter counter, Predicate is) {
    bool any = false;
#pragma unroll
    for (int i = 0; i < kLanes; ++i) any |= is(i);
    if (any && counted) {
      unsigned bits = 0;
#pragma unroll
      for (int i = 0; i < kLanes; ++i) bits |= is(i) ? 1U << i : 0;
      atomicAdd(&(*counts)[counter], __popc(bits & valid));
    }
    return any;
  }
};

using Quad = Run<4>;

/// How the runs that a thread holds relate.
enum class Tile {
  spread,   ///< Any pixels of one view.
  stacked,  ///< The same pixels of consecutive views. Only these can carry state.
};

/// Keeps an operation's state in registers while it goes through the views.
template <class Op, int kRuns>
__device__ __forceinline__ void apply_with_state(const Op& op, Quad (&runs)[kRuns]) {
  const auto stored = [&](int plane) -> Vector<float, 4>& {
    return vector_at<4>(runs[0].memory.at(op.state, plane, runs[0].x, runs[0].y));
  };
  Vector<float, 4> planes[State::kMaxPlanes] = {};
#pragma unroll
  for (int plane = 0; plane < State::kMaxPlanes; ++plane) {
    if (plane < op.state.planes) planes[plane] = stored(plane);
  }
#pragma unroll
  for (Quad& run : runs) op(run, planes);
#pragma unroll
  for (int plane = 0; plane < State::kMaxPlanes; ++plane) {
    if (plane < op.state.planes) stored(plane) = planes[plane];
  }
}

/// Walks a chain, branching once per operation for all of a thread's pixels.
template <class Ops, Tile kTile, int kLanes, int kRuns>
__device__ __forceinline__ void apply_chain(const Chain& chain, Run<kLanes> (&runs)[kRuns]) {
#pragma unroll 1
  for (int k = 0; k < chain.length; ++k) {
    // Hides that the position is the same in every turn. The compiler would otherwise work out
    // every operation's addresses and coordinates ahead of the loop, and hold them in registers.
    int nothing = 0;
    asm volatile("" : "+r"(nothing));
#pragma unroll
    for (Run<kLanes>& run : runs) {
      run.x |= nothing;
      run.y |= nothing;
    }
    chain.ops[k].visit(Ops{}, [&]<class Op>(const Op& op) {
      if constexpr (!Stateful<Op>) {
#pragma unroll
        for (Run<kLanes>& run : runs) op(run);
      } else if constexpr (kTile == Tile::stacked) {
        apply_with_state(op, runs);
      }
    });
  }
}

}  // namespace tomoprep::cuda
