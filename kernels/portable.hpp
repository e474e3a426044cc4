#pragma once

// Arithmetic that both back ends compile from one source.

#include <cstdint>
#include <cstring>
#include <numbers>

#ifdef __CUDACC__
#define TOMOPREP_PORTABLE __host__ __device__ __forceinline__
#else
#define TOMOPREP_PORTABLE inline
#endif

// Unrolling keeps a GPU thread's arrays in registers. On the CPU it lets the loop over pixels
// around it vectorise.
#ifdef __CUDA_ARCH__
#define TOMOPREP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define TOMOPREP_UNROLL
#else
#define TOMOPREP_UNROLL _Pragma("GCC unroll 32")
#endif

// A rare loop stays rolled on the GPU, where each kernel has many copies of it.
#ifdef __CUDA_ARCH__
#define TOMOPREP_ROLLED _Pragma("unroll 1")
#else
#define TOMOPREP_ROLLED
#endif

namespace tomoprep {

template <class To, class From>
TOMOPREP_PORTABLE To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

/// Returns a * b + c. The GPU code is compiled without implicit contraction, so that kernels which
/// differ only in how they visit pixels give the same bits; this function asks for a fused
/// multiply-add explicitly.
TOMOPREP_PORTABLE float mad(float a, float b, float c) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, c);
#else
  return (a * b) + c;
#endif
}

TOMOPREP_PORTABLE float absolute(float x) { return __builtin_fabsf(x); }

/// Returns the greater of x and `limit`, or `limit` if x is NaN.
TOMOPREP_PORTABLE float at_least(float x, float limit) {
#ifdef __CUDA_ARCH__
  return fmaxf(x, limit);
#else
  return x > limit ? x : limit;
#endif
}

/// Returns the lesser of x and `limit`, or `limit` if x is NaN.
TOMOPREP_PORTABLE float at_most(float x, float limit) {
#ifdef __CUDA_ARCH__
  return fminf(x, limit);
#else
  return x < limit ? x : limit;
#endif
}

/// Returns 1 / sqrt(x). x must be a normal float, since the GPU flushes subnormals to zero.
TOMOPREP_PORTABLE float inverse_sqrt(float x) {
#ifdef __CUDA_ARCH__
  float root;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
#else
  return 1 / __builtin_sqrtf(x);
#endif
}

/// 1 / x for a normal x, to within the last bit, and exact for 1.
TOMOPREP_PORTABLE float reciprocal(float x) {
#ifdef __CUDA_ARCH__
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  return inverse;
#else
  return 1 / x;
#endif
}

TOMOPREP_PORTABLE int count_ones(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

inline constexpr float kLargestFloat = 3.40282347e38F;

TOMOPREP_PORTABLE bool is_finite(float x) { return absolute(x) <= kLargestFloat; }

/// Clamps x between -`largest` and `largest`. A NaN becomes 0.
TOMOPREP_PORTABLE float made_finite(float x, float largest = kLargestFloat) {
  const float bounded = at_most(at_least(x, -largest), largest);
  return absolute(x) >= 0 ? bounded : 0;
}

/// Returns -ln x for a positive normal x, with a relative error within 4e-7 even next to x = 1. It
/// has no branch or table, so it vectorises.
TOMOPREP_PORTABLE float negative_log(float x) {
  // x = 2^e (1 + f) with |f| <= 1/3; `scaled` is e * 2^23.
  constexpr std::int32_t kTwoThirds = 0x3f2aaaab;
  const auto bits = bits_as<std::int32_t>(x);
  const std::int32_t scaled = (bits - kTwoThirds) & -0x800000;
  const float f = bits_as<float>(bits - scaled) - 1;
  // A minimax fit of -ln(1 + f) / f.
  float p = 0.152668014F;
  p = mad(p, f, -0.169905528F);
  p = mad(p, f, 0.164408132F);
  p = mad(p, f, -0.198181704F);
  p = mad(p, f, 0.250063241F);
  p = mad(p, f, -0.333367348F);
  p = mad(p, f, 0.499999613F);
  p = mad(p, f, -1);
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  return mad(p, f, static_cast<float>(-scaled) * (kLn2 / 0x800000));
}

/// Returns -ln x by the GPU's hardware logarithm, which takes two instructions to negative_log()'s
/// fourteen. Next to x = 1 it is off by up to 2e-7, so use it only on an x that has been rounded to
/// float32 and has that much error already. The CPU calls negative_log().
TOMOPREP_PORTABLE float fast_negative_log(float x) {
#ifdef __CUDA_ARCH__
  float binary;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(binary) : "f"(x));
  return -std::numbers::ln2_v<float> * binary;
#else
  return negative_log(x);
#endif
}

}  // namespace tomoprep
