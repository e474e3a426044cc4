#pragma once

#include <cstdint>
#include <string_view>

namespace tomoprep::cpu {

enum class Simd : std::uint8_t { baseline, avx2, avx512 };

/// Returns the widest vector instructions of this processor, or narrower ones if the environment
/// variable TOMOPREP_SIMD names them.
Simd simd();
std::string_view name(Simd level);

namespace detail {

// `flatten` inlines the body, and all that it calls, into a function built for the wider vectors.
template <class Body>
[[gnu::flatten]] void run_baseline(const Body& body) {
  body();
}

#ifdef __x86_64__
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,bmi2,popcnt")]] void run_avx2(const Body& body) {
  body();
}

template <class Body>
[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi2,popcnt")]] void
run_avx512(const Body& body) {
  body();
}
#endif

}  // namespace detail

/// Runs `body`, compiled for the vector instructions that simd() names.
template <class Body>
void vectorized(const Body& body) {
#ifdef __x86_64__
  const Simd level = simd();
#ifndef TOMOPREP_SANITIZED  // Instrumented loops are not vectorised, so this would repeat the next.
  if (level == Simd::avx512) return detail::run_avx512(body);
#endif
  if (level >= Simd::avx2) return detail::run_avx2(body);
#endif
  detail::run_baseline(body);
}

}  // namespace tomoprep::cpu
