#pragma once

// Frames that a stream takes in a form that the kernels do not read, and so unpacks first.

#include <cstddef>
#include <cstdint>

#include "data/frame_source.hpp"

namespace tomoprep {

enum class Packing : std::uint8_t {
  none,
  uint32,  ///< Becomes float32, like int32.
  int32,
  mono12p,  ///< GenICam's: two pixels in three bytes, the lowest bits first. Becomes uint16.
};

/// Unpacks pixel x of a row into the same pixel of another.
constexpr void unpack_pixel(Packing packing, const void* from, void* to, int x) {
  if (packing == Packing::mono12p) {
    const std::uint8_t* bytes = static_cast<const std::uint8_t*>(from) + (3 * x / 2);
    const unsigned both = bytes[0] | (unsigned{bytes[1]} << 8);
    static_cast<std::uint16_t*>(to)[x] = x % 2 == 0 ? both & 0xfff : both >> 4;
  } else if (packing == Packing::uint32) {
    static_cast<float*>(to)[x] = static_cast<float>(static_cast<const std::uint32_t*>(from)[x]);
  } else {
    static_cast<float*>(to)[x] = static_cast<float>(static_cast<const std::int32_t*>(from)[x]);
  }
}

void unpack_row(Packing packing, const void* from, void* to, int width);

/// The bytes of a row of Mono12p. Throws UsageError for an odd width, whose rows would share bytes.
int mono12p_bytes(int width);

/// The uint16 frames of a source of bytes that are Mono12p.
FrameSource from_mono12p(const FrameSource& bytes);

}  // namespace tomoprep
