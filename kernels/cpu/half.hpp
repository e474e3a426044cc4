#pragma once

#include <cstdint>

#include "kernels/portable.hpp"

namespace tomoprep::cpu {

/// Returns the bits of the nearest float16, with ties to even. x must be within float16's range.
inline std::uint16_t to_half(float x) {
  const auto bits = bits_as<std::uint32_t>(absolute(x));
  const std::uint32_t normal = (bits - ((127 - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  // From 0.5 up, floats are as far apart as the subnormal halves, so the addition does the
  // rounding.
  const std::uint32_t tiny =
      bits_as<std::uint32_t>(absolute(x) + 0.5F) - bits_as<std::uint32_t>(0.5F);
  return (bits_as<std::uint32_t>(x) >> 16 & 0x8000) | (absolute(x) < 0x1p-14F ? tiny : normal);
}

}  // namespace tomoprep::cpu
