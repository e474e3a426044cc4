#pragma once

#include <type_traits>

#include "kernels/cuda/launch.hpp"
#include "kernels/memory.hpp"
#include "kernels/view.hpp"

namespace tomoprep::cuda {

/// Hides from the compiler that a value is loop-invariant. The compiler would otherwise hoist all
/// that follows from the value out of the loop, and hold that in registers.
__device__ __forceinline__ int optimization_barrier(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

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

/// Neighbouring pixels of one row in a thread's registers, as kernels/chain.hpp describes them. The
/// run's position is inside the frame or its overhang, so that reading a map there is safe.
template <int kLanes>
struct PixelRun {
  Vector<float, kLanes> values;
  int x;
  int y;
  /// A compile-time part of x. Runs that differ only in it share their address arithmetic.
  int shift;
  int valid;     ///< The lanes under this number are pixels of the frame. It may exceed kLanes.
  bool counted;  ///< Whether this is the one run that counts these pixels.
  const View* of_view;
  Tally<std::uint32_t>* counts;
  PlanMemory memory;
  Alignment alignment;

  __device__ static constexpr int size() { return kLanes; }
  __device__ float& operator[](int i) { return values[i]; }
  __device__ const View& view() const { return *of_view; }
  __device__ bool has(int lane) const { return lane < valid; }
  template <class Use>
  __device__ __forceinline__ void in_quads(Use use) const {
    use(0, kLanes);
  }

  /// Returns this run, which must start a row, moved to x = `to` + `constant`. That may lie in the
  /// overhang.
  __device__ __forceinline__ PixelRun moved(int to, int constant) const {
    PixelRun run = *this;
    run.x = to + constant;
    run.shift = constant;
    run.valid -= run.x;
    return run;
  }

  template <class Plane>
  __device__ float* address_in(Plane plane) const {
    return memory.at(plane, x - shift, y) + shift;
  }
  __device__ Vector<float, kLanes> read(PassImage image) const {
    return vector_at<kLanes>(address_in(image));
  }
  /// Reads a map by a non-coherent load, as no kernel writes a map that is read this way. That lets
  /// the compiler keep the values in registers from view to view.
  __device__ Vector<float, kLanes> read(Map map) const {
    Vector<float, kLanes> v;
    if constexpr (kLanes == 4) {
      asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
          : "=f"(v[0]), "=f"(v[1]), "=f"(v[2]), "=f"(v[3])
          : "l"(address_in(map)));
    } else {
      v[0] = __ldg(address_in(map));
    }
    return v;
  }
  template <class T>
  __device__ Vector<T, kLanes> read_columns(Table<T> table) const {
    using Words = std::conditional_t<kLanes == 4, uint4, unsigned>;
    return bits_as<Vector<T, kLanes>>(__ldg(reinterpret_cast<const Words*>(memory.at(table) + x)));
  }
  /// Reads a table's one value by a non-coherent load, so that all of a thread's runs share one
  /// load. No kernel writes a table that it reads this way.
  __device__ float read_one(Table<float> table) const {
    float value;
    asm("ld.global.nc.f32 %0, [%1];" : "=f"(value) : "l"(memory.at(table)));
    return value;
  }
  template <class Handle>
  __device__ const auto* at(Handle handle) const {
    return memory.at(handle);
  }

  __device__ void add(Counter counter, int count) const {
    if (counted && has(0)) atomicAdd(&(*counts)[counter], count);
  }
  template <class Predicate>
  __device__ __forceinline__ bool count_if(Counter counter, Predicate is) {
    bool any = false;
#pragma unroll
    for (int i = 0; i < kLanes; ++i) any |= is(i);
    if (any && counted) [[unlikely]] {
      // An optimisation barrier makes the compiler repeat the tests on this rare path, rather than
      // keep their results in registers.
#pragma unroll
      for (int i = 0; i < kLanes; ++i) asm volatile("" : "+f"(values[i]));
      unsigned count = 0;
#pragma unroll
      for (int i = 0; i < kLanes; ++i) count += is(i) && has(i) ? 1 : 0;
      atomicAdd(&(*counts)[counter], count);
    }
    return any;
  }
  template <class Predicate>
  __device__ __forceinline__ int count_between(int first, int end, Predicate is) const {
    unsigned found = 0;
#pragma unroll
    for (int i = 0; i < kLanes; ++i) found |= is(i) ? 1U << i : 0;
    const auto lanes_before = [&](int column) {
      return (1U << min(max(column - x, 0), kLanes)) - 1;
    };
    return __popc(found & lanes_before(end) & ~lanes_before(first));
  }
};

using Quad = PixelRun<4>;

}  // namespace tomoprep::cuda
