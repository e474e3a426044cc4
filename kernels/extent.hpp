#pragma once

#include <cstdint>

namespace tomoprep {

/// The part of a line that is kept: positions first() up to, but not including, end().
struct Extent {
  std::uint32_t bits;  ///< One word, so that a GPU thread gets four in one access.

  /// Makes an extent, which is empty unless `first` < `end`.
  static constexpr Extent of(int first, int end) {
    return {first < end ? first + (static_cast<std::uint32_t>(end) << 16) : 0};
  }
  [[nodiscard]] constexpr int first() const { return static_cast<int>(bits & 0xffff); }
  [[nodiscard]] constexpr int end() const { return static_cast<int>(bits >> 16); }
  [[nodiscard]] constexpr bool has(int position) const {
    return position >= first() && position < end();
  }
};

}  // namespace tomoprep
