#pragma once

#include "kernels/cuda/launch.hpp"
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
  Vector<float, kLanes> values;
  int x;
  int y;
  unsigned valid;  ///< A bit for each lane that is a pixel of the frame.
  bool counted;    ///< Whether this is the one run that counts these pixels.
  const View* of_view;
  Counts* counts;
  Memory memory;
  Alignment alignment;

  __device__ static constexpr int size() { return kLanes; }
  __device__ float& operator[](int i) { return values[i]; }
  __device__ const View& view() const { return *of_view; }
  __device__ bool has(int lane) const { return (valid >> lane & 1) != 0; }

  __device__ Vector<float, kLanes> read(Image image) const {
    return vector_at<kLanes>(memory.at(image, x, y));
  }
  /// No kernel writes a map that is read this way. Saying so lets the compiler keep it in registers
  /// from view to view.
  __device__ Vector<float, kLanes> read(Map map) const {
    Vector<float, kLanes> v;
    if constexpr (kLanes == 4) {
      asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
          : "=f"(v[0]), "=f"(v[1]), "=f"(v[2]), "=f"(v[3])
          : "l"(memory.at(map, x, y)));
    } else {
      v[0] = __ldg(memory.at(map, x, y));
    }
    return v;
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

}  // namespace tomoprep::cuda
