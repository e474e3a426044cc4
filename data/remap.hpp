#pragma once

#include <algorithm>

#include "data/frame.hpp"

namespace tomoprep {

/// A change of the pixel grid: one of a crop, a binning, a flip and a transposition.
struct Remap {
  Size size;  ///< The size of the result.
  /// The source position of the result's pixel (0, 0).
  int x0 = 0;
  int y0 = 0;
  /// The step in the source per result pixel: the binning factor, or -1 along a flipped axis.
  int step_x = 1;
  int step_y = 1;
  bool transposes = false;

  /// The result's pixel (x, y): the mean of its source pixels, which `read(x, y)` gives. Those
  /// beyond the source's size `from` count as 0.
  template <class Read>
  [[nodiscard]] constexpr float value(Size from, int x, int y, Read read) const {
    const int left = x0 + (step_x * (transposes ? y : x));
    const int top = y0 + (step_y * (transposes ? x : y));
    if (step_x <= 1) return read(left, top);
    float sum = 0;
    for (int j = top; j < std::min(top + step_y, from.height); ++j) {
      float row = 0;
      for (int i = left; i < std::min(left + step_x, from.width); ++i) row += read(i, j);
      sum += row;
    }
    return sum / static_cast<float>(step_x * step_y);
  }

  /// Remaps a map or a mask. An empty one stays empty. A mask's bin is marked if any of its pixels
  /// is.
  [[nodiscard]] FloatFrame operator()(const FloatFrame& map) const;
  [[nodiscard]] Mask operator()(const Mask& mask) const;

  bool operator==(const Remap&) const = default;
};

}  // namespace tomoprep
