#pragma once

// A frame as lines along one axis, which are walked inwards from either end.

#include "data/frame.hpp"
#include "kernels/pixel_mask.hpp"

namespace tomoprep {

/// A frame's rows or columns. End 0 of a line is its first pixel, and end 1 its last. A depth
/// counts pixels inwards from an end.
struct Lines {
  Axis axis = Axis::x;
  int length = 0;
  int count = 0;
  PixelMask padding;
  bool has_lit_parts = false;
  Table<Extent> lit_parts;  ///< Each line's part that is lit in the flat.

  [[nodiscard]] constexpr int position(int end, int depth) const {
    return end == 0 ? depth : length - 1 - depth;
  }
  [[nodiscard]] constexpr int x(int line, int position) const {
    return axis == Axis::x ? position : line;
  }
  [[nodiscard]] constexpr int y(int line, int position) const {
    return axis == Axis::x ? line : position;
  }

  /// Returns how many pixels at this end of the line are unlit in the flat.
  [[nodiscard]] TOMOPREP_PORTABLE int unlit_depth(PlanMemory memory, int line, int end) const {
    if (!has_lit_parts) return 0;
    const Extent lit = memory.at(lit_parts)[line];
    if (lit.end() == 0) return length;
    return end == 0 ? lit.first() : length - lit.end();
  }

  [[nodiscard]] TOMOPREP_PORTABLE bool is_padding(PlanMemory memory, const View& view, int line,
                                                  int position) const {
    return padding.has(memory, view, x(line, position), y(line, position));
  }

  bool operator==(const Lines&) const = default;
};

}  // namespace tomoprep
