#include <algorithm>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

/// Each column's sums over one interval of rows.
struct ColumnSums {
  float* own;       ///< For the row of cells with the interval's index.
  float* previous;  ///< For the row of tents before that.
  float* missing;   ///< The excluded pixels.
};

void add_row(Task& task, const CellMeans& pattern, int y, float weight, std::span<float> values,
             ColumnSums sums) {
  task.read(0, y, values, false);
  vectorized([&, weight, sums] {
    const PixelRun row{
        values.data(), static_cast<int>(values.size()), 0, y, &task.view(), task.memory(), nullptr};
    pattern.excluded.in_words(row, [&](int first, int count, std::uint32_t found) {
      for (int i = 0; i < count && found != 0; ++i) {
        if ((found >> i & 1) == 0) continue;
        row[first + i] = 0;
        sums.missing[first + i] += 1;
      }
    });
    for (int x = 0; x < row.length; ++x) sums.own[x] = mad(weight, row[x], sums.own[x]);
    if (!pattern.grid.has_tents) return;
    for (int x = 0; x < row.length; ++x)
      sums.previous[x] = mad(1 - weight, row[x], sums.previous[x]);
  });
}

}  // namespace

Kernel prepare(const Pass& pass, const CellMeans& pattern) {
  const Size size = pass.input.size;
  const CellGrid grid = pattern.grid;
  const std::size_t pitch = round_up(size.width, kRowAlignment);
  const auto average = [=, means = pass.output.image](Task& task, Share cell_rows) {
    const auto store = [&](PassImage image, int row, auto column_sum) {
      for (int cell = 0; cell < grid.size.width; ++cell)
        *task.memory().at(image, cell, row) = grid.mean(cell, size.width, column_sum);
    };
    ColumnSums sums{task.scratch() + pitch, task.scratch() + (2 * pitch),
                    task.scratch() + (3 * pitch)};
    std::fill_n(sums.own, pitch, 0.0F);
    for (int interval = cell_rows.begin; interval < grid.intervals(cell_rows.end); ++interval) {
      // Sum each column over the interval's rows.
      std::swap(sums.own, sums.previous);
      std::fill_n(sums.own, pitch, 0.0F);
      std::fill_n(sums.missing, pitch, 0.0F);
      const int rows = grid.pixels(interval, size.height);
      for (int i = 0; i < rows; ++i) {
        add_row(task, pattern, clamped(grid.start(interval) + i, size.height), grid.weight(i),
                std::span(task.scratch(), size.width), sums);
      }
      // Sum the columns of each cell that is now complete.
      if (!grid.has_tents) {
        store(means, interval, [&](int x) { return sums.own[x]; });
        store(pattern.coverage, interval,
              [&](int x) { return static_cast<float>(rows) - sums.missing[x]; });
      } else if (interval > cell_rows.begin) {
        store(means, interval - 1, [&](int x) { return sums.previous[x]; });
      }
    }
  };
  return in_shares(grid.size.height, grid.rows_at_once(), 4 * pitch, average);
}

}  // namespace tomoprep::cpu
