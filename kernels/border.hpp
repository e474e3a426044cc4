#pragma once

#include <algorithm>
#include <cstdint>

namespace tomoprep {

/// What lies beyond the ends of a line a b c d.
enum class Border : std::uint8_t {
  reflect,  ///< d c b a | a b c d | d c b a, repeated as needed.
  nearest,  ///< a a a a | a b c d | d d d d
  zero,
};

/// The position in the line that is nearest to one on the extended line.
constexpr int clamped(int position, int length) {
  return std::max(0, std::min(position, length - 1));
}

/// Maps a position on the extended line to its source in the line, or to -1 where the value is 0.
constexpr int source_position(int position, int length, Border border) {
  if (position >= 0 && position < length) return position;
  if (border == Border::zero) return -1;
  if (border == Border::nearest) return clamped(position, length);
  const int folded = (position < 0 ? -1 - position : position) % (2 * length);
  return std::min(folded, (2 * length) - 1 - folded);
}

}  // namespace tomoprep
