#pragma once

// A coarse grid of square cells over the frame, for corrections that vary slowly.

#include <algorithm>
#include <string_view>

#include "kernels/border.hpp"
#include "kernels/pixel_mask.hpp"

namespace tomoprep {

/// A cell's mean is taken in one of two ways, the same along both axes.
///
/// A *box* weighs the cell's own pixels alike, and the frame is extended by zeros.
///
/// A *tent* falls linearly from the cell's centre to its neighbours'. It keeps an edge's place
/// within the cell, and so aliases far less. The frame is extended by its nearest values, and the
/// grid goes on around it until the cells see nothing else. The side must be even.
struct CellGrid {
  static constexpr int kMaxSide = 64;
  static constexpr int kTentRing = 2;

  int side = 1;  ///< In pixels.
  bool has_tents = false;
  Size size;  ///< In cells.

  static constexpr CellGrid of_boxes(Size frame, int side) {
    return {side, false, {divide_up(frame.width, side), divide_up(frame.height, side)}};
  }
  static constexpr CellGrid of_tents(Size frame, int side) {
    const Size inner = of_boxes(frame, side).size;
    return {side, true, {inner.width + (2 * kTentRing), inner.height + (2 * kTentRing)}};
  }

  /// The cells before the frame's first.
  [[nodiscard]] constexpr int ring() const { return has_tents ? kTentRing : 0; }
  /// An *interval* has `side` pixels. A box is one. A tent rises over the interval with its own
  /// index, and falls over the next, so `cells` of them take one interval more.
  [[nodiscard]] constexpr int intervals(int cells) const { return cells + (has_tents ? 1 : 0); }
  [[nodiscard]] constexpr int start(int interval) const {
    return ((interval - ring()) * side) - (has_tents ? side / 2 : 0);
  }
  /// The pixels of an interval that count, on a line of `length`.
  [[nodiscard]] constexpr int pixels(int interval, int length) const {
    return has_tents ? side : std::min(side, length - start(interval));
  }
  /// The weight of an interval's pixel i in the cell with that interval's index.
  [[nodiscard]] TOMOPREP_PORTABLE float weight(int i) const {
    return has_tents ? (static_cast<float>(i) + 0.5F) * reciprocal(static_cast<float>(side)) : 1;
  }
  /// The rows of cells for one task or block. 32 rows of pixels pay for its start, and tents read
  /// one interval more than they have rows.
  [[nodiscard]] constexpr int rows_at_once() const {
    return std::max(divide_up(32, side), has_tents ? 8 : 1);
  }

  /// Returns a cell's mean, from the weighted sums of its columns.
  template <class ColumnSum>
  [[nodiscard]] TOMOPREP_PORTABLE float mean(int cell, int width, ColumnSum column_sum) const {
    float sum = 0;
    for (int i = 0; i < pixels(cell, width); ++i) {
      sum = mad(weight(i), column_sum(clamped(start(cell) + i, width)), sum);
      if (has_tents) sum = mad(1 - weight(i), column_sum(clamped(start(cell + 1) + i, width)), sum);
    }
    return made_finite(sum / static_cast<float>(side * side));
  }

  bool operator==(const CellGrid&) const = default;
};

/// Averages the frame over the cells of a grid, into the pass's output. It leaves the frame as it
/// is, and has no epilogue.
struct CellMeans {
  static constexpr std::string_view kName = "cell means";

  CellGrid grid;
  // These two are for boxes only.
  PixelMask excluded;  ///< These pixels count as 0.
  PassImage coverage;  ///< A second result: the share of each cell that is not excluded.

  bool operator==(const CellMeans&) const = default;
};

/// Values at the centres of a grid's cells, which are interpolated linearly to the pixels, and
/// extrapolated beyond the outermost centres.
class CellValues {
 public:
  CellValues() = default;
  CellValues(PassImage values, const CellGrid& grid)
      : values_(values),
        cells_(grid.size),
        per_pixel_(1 / static_cast<float>(grid.side)),
        origin_(static_cast<float>(grid.ring()) - 0.5F + (per_pixel_ / 2)) {}

  /// Whether each aligned four pixels lie between the same two centres on each axis.
  static constexpr bool serves_quads(const CellGrid& grid) {
    return grid.side % 8 == 0 && grid.size.width > 1 && grid.size.height > 1;
  }

  /// Calls `use(i, value)` for each pixel of a run. kByQuads needs serves_quads().
  template <bool kByQuads, class PixelRun, class Use>
  TOMOPREP_PORTABLE void for_each(const PixelRun& run, Use use) const {
    const Place row = place(run.y, cells_.height);
    const float* values = run.memory.at(values_, 0, 0);
    const int across = kByQuads || cells_.width > 1 ? 1 : 0;
    const int down = kByQuads || cells_.height > 1 ? values_.pitch : 0;
    const auto between_centres = [&](int first, int count) {
      const Place column = place(run.x + first, cells_.width);
      const float* upper = values + ((row.cell * values_.pitch) + column.cell);
      const float* lower = upper + down;
      const float left = mad(row.beyond, lower[0] - upper[0], upper[0]);
      const float rise = mad(row.beyond, lower[across] - upper[across], upper[across]) - left;
      const float start = mad(column.beyond, rise, left);
      const float step = rise * per_pixel_;
      for (int i = 0; i < count; ++i)
        use(first + i, i == 0 ? start : mad(static_cast<float>(i), step, start));
    };
    if constexpr (kByQuads) {
      run.in_quads(between_centres);
    } else {
      for (int i = 0; i < run.size(); ++i) between_centres(i, 1);
    }
  }

  bool operator==(const CellValues&) const = default;

 private:
  /// The first of the two cells that a pixel takes, and how far beyond its centre the pixel lies.
  struct Place {
    int cell;
    float beyond;
  };

  [[nodiscard]] TOMOPREP_PORTABLE Place place(int pixel, int cells) const {
    const float position = mad(static_cast<float>(pixel), per_pixel_, origin_);
    const int cell = std::max(0, std::min(static_cast<int>(position), cells - 2));
    return {cell, position - static_cast<float>(cell)};
  }

  PassImage values_;
  Size cells_;
  float per_pixel_ = 1;  ///< Cells per pixel.
  float origin_ = 0;     ///< The first pixel's position, in cells from the first centre.
};

}  // namespace tomoprep
