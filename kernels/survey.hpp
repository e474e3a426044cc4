#pragma once

// A thumbnail of each view's input, and the figures by which the host judges the view.

#include <algorithm>
#include <array>
#include <cstdint>

#include "data/dtype.hpp"
#include "data/frame.hpp"
#include "kernels/memory.hpp"
#include "kernels/samples.hpp"

namespace tomoprep {

/// Means of a view's input, as it is stored. Entries beyond the grid are 0.
struct ViewSurvey {
  static constexpr int kMostCells = 256;  ///< Along either axis.
  static constexpr int kPatchesAcross = 16;
  using Means = std::array<float, kMostCells>;

  std::array<Means, 2> profiles{};  ///< Each column of cells along x, and each row along y.
  Means patches{};                  ///< 16 x 16 parts of the frame, row after row.
  Means region_rows{};              ///< Each row of cells in the caller's region.

  bool operator==(const ViewSurvey&) const = default;
};

/// All that the kernels tell the host of one view.
struct ViewReadings : ViewCounts {
  ViewSurvey survey;
};

/// Square cells over a rectangle of the frame. The last ones along each axis may be cut short.
struct SurveyGrid {
  Rect area;
  int side = 1;
  int rows_each = 1;  ///< How many of a cell's rows are read.
  Size size;          ///< In cells.

  /// Covers `area`, and reads at most about `most_pixels` of it.
  static constexpr SurveyGrid over(Rect area, std::size_t most_pixels) {
    const int side = divide_up(std::max(area.width, area.height), +ViewSurvey::kMostCells);
    const Size size{divide_up(area.width, side), divide_up(area.height, side)};
    if (area.size().pixels() <= most_pixels) return {area, side, side, size};
    const auto rows = static_cast<int>(most_pixels / Size{area.width, size.height}.pixels());
    return {area, side, std::max(1, rows), size};
  }

  [[nodiscard]] constexpr int pixels_in(int cell, Axis axis) const {
    return std::min(side, area.size().along(axis) - (cell * side));
  }
  /// The share of the area's width or height that a cell takes.
  [[nodiscard]] constexpr float share(int cell, Axis axis) const {
    return static_cast<float>(pixels_in(cell, axis)) / static_cast<float>(area.size().along(axis));
  }

  /// The mean of a cell of a frame. A sample that is not finite counts as 0.
  template <class T>
  [[nodiscard]] TOMOPREP_PORTABLE float mean(const std::byte* frame, std::size_t pitch, int column,
                                             int row) const {
    const int width = pixels_in(column, Axis::x);
    const int height = pixels_in(row, Axis::y);
    const int rows = std::min(rows_each, height);
    float sum = 0;
    for (int n = 0; n < rows; ++n) {
      const std::size_t y = area.y + (row * side) + (((2 * n) + 1) * height / (2 * rows));
      const T* samples = reinterpret_cast<const T*>(frame + (y * pitch)) + area.x + (column * side);
      float in_row = 0;
      for (int i = 0; i < width; ++i) {
        const auto sample = static_cast<float>(samples[i]);
        in_row += std::is_integral_v<T> || is_finite(sample) ? sample : 0;
      }
      sum += in_row;
    }
    return made_finite(sum / static_cast<float>(width * rows));
  }

  /// The mean of the column or row of `cells` at `place` along `axis`.
  [[nodiscard]] TOMOPREP_PORTABLE float profile(const float* cells, Axis axis, int place) const {
    if (place >= size.along(axis)) return 0;
    const float* first = cells + (axis == Axis::x ? place : place * size.width);
    const int step = axis == Axis::x ? size.width : 1;
    const int last = size.across(axis) - 1;
    const float sum = added(0, share(0, other(axis)), first, step, last);
    return mad(share(last, other(axis)), first[last * step], sum);
  }

  [[nodiscard]] TOMOPREP_PORTABLE float patch(const float* cells, int index) const {
    constexpr int kAcross = ViewSurvey::kPatchesAcross;
    const int left = index % kAcross * size.width / kAcross;
    const int top = index / kAcross * size.height / kAcross;
    const int right = std::max(left + 1, ((index % kAcross) + 1) * size.width / kAcross);
    const int bottom = std::max(top + 1, ((index / kAcross) + 1) * size.height / kAcross);
    const float weight = 1 / static_cast<float>((right - left) * (bottom - top));
    float sum = 0;
    for (int y = top; y < bottom; ++y)
      sum = added(sum, weight, cells + (y * size.width) + left, 1, right - left);
    return sum;
  }

  /// The area's mean, from its profile along y.
  [[nodiscard]] float mean_of(const ViewSurvey::Means& rows) const {
    double sum = 0;
    for (int row = 0; row < size.height; ++row) sum += double{rows[row]} * pixels_in(row, Axis::y);
    return size.height == 0 ? 0 : static_cast<float>(sum / area.height);
  }

  bool operator==(const SurveyGrid&) const = default;

 private:
  /// Adds to `sum`, in order, `count` weighted cells that lie `step` apart.
  TOMOPREP_PORTABLE static float added(float sum, float weight, const float* cells, int step,
                                       int count) {
#ifdef __CUDA_ARCH__
    constexpr int kTogether = 32;  // A thread waits once for all the loads that it has begun.
#else
    constexpr int kTogether = 1;
#endif
    for (int done = 0; done < count; done += kTogether) {
      std::array<float, kTogether> loaded;
      TOMOPREP_UNROLL
      for (int i = 0; i < kTogether; ++i)
        loaded[i] = done + i < count ? cells[(done + i) * step] : 0;
      TOMOPREP_UNROLL
      for (int i = 0; i < kTogether; ++i) sum = mad(weight, loaded[i], sum);
    }
    return sum;
  }
};

/// Reads each view's input beside the passes. First the cells are averaged, and then `summarize`
/// and, for a thumbnail, `range_in` and `draw` run for each index up to ViewSurvey::kMostCells.
struct Survey {
  /// The least and the greatest of some attenuations.
  struct Range {
    float low;
    float high;
  };

  DType type = DType::float32;
  SurveyGrid frame;
  SurveyGrid region;     ///< Empty unless the caller wants a region's mean.
  PerView<float> cells;  ///< The frame's, and after them the region's.

  bool draws_thumbnail = false;
  bool is_logarithmic = false;
  Table<float> dark;  ///< For each of the frame's cells, like `gain`.
  Table<float> gain;  ///< 0 where the flat shows no beam.

  [[nodiscard]] constexpr int rows() const { return frame.size.height + region.size.height; }
  [[nodiscard]] constexpr std::size_t thumbnail_bytes() const {
    return draws_thumbnail ? frame.size.pixels() : 0;
  }

  /// Averages one cell. The region's rows follow the frame's, and a cell beyond a row is left out.
  TOMOPREP_PORTABLE void average(const View& view, PlanMemory memory, int column, int row) const {
    const bool is_region = row >= frame.size.height;
    const SurveyGrid& grid = is_region ? region : frame;
    const int own_row = is_region ? row - frame.size.height : row;
    if (column >= grid.size.width) return;
    float* own = memory.at(cells) + (is_region ? frame.size.pixels() : 0);
    with_sample_type(type, [&]<class T>(T) {
      own[(own_row * grid.size.width) + column] =
          grid.mean<T>(view.input, view.input_pitch, column, own_row);
    });
  }

  /// The lists of means in a ViewSurvey.
  static constexpr int kLists = 4;

  TOMOPREP_PORTABLE void summarize(PlanMemory memory, int list, int index,
                                   ViewSurvey& survey) const {
    const float* own = memory.at(cells);
    if (list == 0) survey.profiles[0][index] = frame.profile(own, Axis::x, index);
    if (list == 1) survey.profiles[1][index] = frame.profile(own, Axis::y, index);
    if (list == 2) survey.patches[index] = frame.patch(own, index);
    if (list == 3)
      survey.region_rows[index] = region.profile(own + frame.size.pixels(), Axis::y, index);
  }

  [[nodiscard]] TOMOPREP_PORTABLE Range range_in(PlanMemory memory, int column) const {
    Range range{kLargestFloat, -kLargestFloat};
    for (int row = 0; row < frame.size.height && column < frame.size.width; ++row) {
      const int cell = (row * frame.size.width) + column;
      if (memory.at(gain)[cell] == 0) continue;
      const float value = attenuation(memory, cell);
      range = {at_most(value, range.low), at_least(value, range.high)};
    }
    return range;
  }

  /// Draws a column of the thumbnail, with air black and the densest cell white. `ranges` has those
  /// of all columns.
  TOMOPREP_PORTABLE void draw(const View& view, PlanMemory memory, int column,
                              const Range* ranges) const {
    Range all{kLargestFloat, -kLargestFloat};
    for (int i = 0; i < frame.size.width; ++i)
      all = {at_most(ranges[i].low, all.low), at_least(ranges[i].high, all.high)};
    // Cells with no signal would take all of the grey scale, so it ends at a thousandth.
    const float span = at_most(all.high - all.low, is_logarithmic ? kLargestFloat : 6.9F);
    const float scale = span > 0 ? 255 / span : 0;
    for (int row = 0; row < frame.size.height && column < frame.size.width; ++row) {
      const int cell = (row * frame.size.width) + column;
      const float grey = mad(attenuation(memory, cell) - all.low, scale, 0.5F);
      view.thumbnail[cell] = static_cast<std::uint8_t>(at_most(at_least(grey, 0), 255));
    }
  }

  bool operator==(const Survey&) const = default;

 private:
  [[nodiscard]] TOMOPREP_PORTABLE float attenuation(PlanMemory memory, int cell) const {
    const float mean = memory.at(cells)[cell];
    if (is_logarithmic) return mean;
    const float transmission = (mean - memory.at(dark)[cell]) * memory.at(gain)[cell];
    return negative_log(at_most(at_least(transmission, 1e-30F), kLargestFloat));
  }
};

}  // namespace tomoprep
