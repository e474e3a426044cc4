// Lines are independent, so the CPU runs each recurrence in order and takes its parallelism from
// neighbouring lines. The running value is a double: with |a| near 1, a float would drift.

#include <algorithm>
#include <array>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

/// Returns the factor from a line's first sample to its first output.
double first_gain(const Scan& scan, float a) { return scan.steady ? scan.b / (1.0 - a) : scan.b; }

/// Several rows advance together, so that the processor can overlap their dependent steps.
constexpr int kRows = 8;

void scan_rows(Task& task, const Scan& scan, int width, Share rows) {
  std::array<float*, kRows> values{};
  std::array<const float*, kRows> a{};
  const int a_step = scan.a_by_pixel || scan.a_by_position ? 1 : 0;
  // Read the rows through the prologue. A short task repeats its last row, and drops the copies.
  for (int r = 0; r < kRows; ++r) {
    const int y = std::min(rows.begin + r, rows.end - 1);
    values[r] = task.scratch() + (static_cast<std::size_t>(r) * (width + kRowAlignment));
    task.read(0, y, {values[r], values[r] + width}, r < rows.size());
    a[r] = &scan.a;
    if (scan.a_by_position) a[r] = task.memory().at(scan.a_by_position, 0, 0);
    if (scan.a_by_pixel) a[r] = task.memory().at(scan.a_by_pixel, 0, y);
  }
  // Run all rows' recurrences in lockstep, in place.
  vectorized([&] {
    const double b = scan.b;
    const std::ptrdiff_t step = scan.backward ? -1 : 1;
    std::ptrdiff_t x = scan.backward ? width - 1 : 0;
    std::array<double, kRows> last{};
    for (int r = 0; r < kRows; ++r) {
      last[r] = first_gain(scan, a[r][x * a_step]) * values[r][x];
      values[r][x] = static_cast<float>(last[r]);
    }
    for (int done = 1; done < width; ++done) {
      x += step;
      for (int r = 0; r < kRows; ++r) {
        last[r] = (a[r][x * a_step] * last[r]) + (b * values[r][x]);
        values[r][x] = static_cast<float>(last[r]);
      }
    }
  });
  // Write the rows through the epilogue.
  for (int r = 0; r < rows.size(); ++r)
    task.write(0, rows.begin + r, {values[r], values[r] + width});
}

constexpr int kScanColumns = 256;

void scan_columns(Task& task, const Scan& scan, int height, Share columns) {
  std::array<double, kScanColumns> last{};
  std::array<float, kScanColumns> same_a{};
  std::array<float, kScanColumns> row{};
  const int count = columns.size();
  const std::span values(row.data(), count);
  same_a.fill(scan.a);
  for (int done = 0; done < height; ++done) {
    // Find the next row's factors, and read it through the prologue.
    const int y = scan.backward ? height - 1 - done : done;
    if (scan.a_by_position) same_a.fill(*task.memory().at(scan.a_by_position, y, 0));
    const float* a =
        scan.a_by_pixel ? task.memory().at(scan.a_by_pixel, columns.begin, y) : same_a.data();
    task.read(columns.begin, y, values);
    // Advance every column's recurrence by one step, and write the row through the epilogue.
    vectorized([&] {
      const double b = scan.b;
      if (done == 0) {
        for (int i = 0; i < count; ++i) last[i] = first_gain(scan, a[i]) * row[i];
      } else {
        for (int i = 0; i < count; ++i) last[i] = (a[i] * last[i]) + (b * row[i]);
      }
      for (int i = 0; i < count; ++i) row[i] = static_cast<float>(last[i]);
    });
    task.write(columns.begin, y, values);
  }
}

}  // namespace

Kernel prepare(const Pass& pass, const Scan& pattern) {
  const Size size = pass.input.size;
  if (pattern.axis == Axis::y) {
    return in_shares(size.width, kScanColumns, 0, [=](Task& task, Share columns) {
      scan_columns(task, pattern, size.height, columns);
    });
  }
  return in_shares(size.height, kRows, static_cast<std::size_t>(size.width + kRowAlignment) * kRows,
                   [=](Task& task, Share rows) { scan_rows(task, pattern, size.width, rows); });
}

}  // namespace tomoprep::cpu
