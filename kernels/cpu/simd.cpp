#include "kernels/cpu/simd.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "base/error.hpp"

namespace tomoprep::cpu {
namespace {

constexpr std::array<std::string_view, 3> kNames = {"baseline", "avx2", "avx512"};

Simd supported() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? Simd::avx512 : Simd::avx2;
  }
#endif
  return Simd::baseline;
}

[[gnu::noinline]] Simd choose() {
  const char* asked = std::getenv("TOMOPREP_SIMD");
  if (asked == nullptr || *asked == '\0') return supported();
  const auto* found = std::ranges::find(kNames, asked);
  if (found == kNames.end()) {
    throw UsageError("TOMOPREP_SIMD is '", asked, "'; it must be baseline, avx2 or avx512");
  }
  return std::min(supported(), static_cast<Simd>(found - kNames.begin()));
}

}  // namespace

Simd simd() {
  static const Simd level = choose();
  return level;
}

std::string_view name(Simd level) { return kNames.at(static_cast<std::size_t>(level)); }

}  // namespace tomoprep::cpu
