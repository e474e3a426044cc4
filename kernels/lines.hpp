#pragma once

// A frame as lines along one axis, which are walked inwards from either end.

#include <cstdint>

#include "data/frame.hpp"
#include "kernels/memory.hpp"

namespace tomoprep {

/// What is left of a line.
struct Extent {
  std::uint32_t bits;  ///< One word, so that a GPU thread gets four in one access.

  /// Empty unless `first` < `end`.
  static constexpr Extent of(int first, int end) {
    return {first < end ? first + (static_cast<std::uint32_t>(end) << 16) : 0};
  }
  [[nodiscard]] constexpr int first() const { return static_cast<int>(bits & 0xffff); }
  [[nodiscard]] constexpr int end() const { return static_cast<int>(bits >> 16); }
};

/// End 0 of a line is at index 0, and end 1 at its last pixel. A depth counts from one of them.
struct Lines {
  Axis axis = Axis::x;
  int length = 0;
  int count = 0;
  PassImage padding;  ///< Non-zero where a pixel is no image.
  bool has_lit_parts = false;
  Table<Extent> lit_parts;  ///< Of each line, the part that the flat shows a beam on.

  [[nodiscard]] constexpr int position(int end, int depth) const {
    return end == 0 ? depth : length - 1 - depth;
  }
  [[nodiscard]] constexpr int x(int line, int position) const {
    return axis == Axis::x ? position : line;
  }
  [[nodiscard]] constexpr int y(int line, int position) const {
    return axis == Axis::x ? line : position;
  }

  /// How deep the flat is unlit.
  [[nodiscard]] TOMOPREP_PORTABLE int unlit_depth(PlanMemory memory, int line, int end) const {
    if (!has_lit_parts) return 0;
    const Extent lit = memory.at(lit_parts)[line];
    if (lit.end() == 0) return length;
    return end == 0 ? lit.first() : length - lit.end();
  }

  [[nodiscard]] TOMOPREP_PORTABLE bool is_padding(PlanMemory memory, int line, int position) const {
    return padding && *memory.at(padding, x(line, position), y(line, position)) != 0;
  }

  bool operator==(const Lines&) const = default;
};

}  // namespace tomoprep
