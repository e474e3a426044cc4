#include <algorithm>
#include <array>

#include "kernels/cpu/task.hpp"
#include "kernels/cpu/weighted_sum.hpp"

namespace tomoprep::cpu {
namespace {

/// Filters a band of rows. A ring buffer keeps only the last 2r + 1 rows, already filtered along x.
class Band {
 public:
  Band(const Stencil& stencil, Size size)
      : stencil_(stencil), size_(size), pitch_(round_up(size.width, kSumBlock)) {}

  [[nodiscard]] std::size_t scratch() const {
    return row_offset(ring_rows() + 1) + pitch_ + kSumBlock;
  }

  void operator()(Task& task, Share band) const {
    const int radius = stencil_.radius[1];
    const auto ring = [&](int y) {
      return task.scratch() + row_offset((y - band.begin + radius) % ring_rows());
    };
    float* result = task.scratch() + row_offset(ring_rows());
    for (int y = band.begin - radius; y < band.end + radius; ++y) {
      // Read the next row with its halo, and filter it along x into the ring buffer.
      filter_row(task, y, y >= band.begin && y < band.end, ring(y));
      if (y < band.begin + radius) continue;
      // Filter the buffered rows along y, and write their middle row through the epilogue.
      std::array<const float*, (2 * Stencil::kMaxRadius) + 1> rows{};
      for (int k = 0; k <= 2 * radius; ++k) rows[k] = ring(y - (2 * radius) + k);
      weighted_sum(taps(Axis::y), [&](int k) { return rows[k]; }, pitch_, result);
      task.write(0, y - radius, {result, result + size_.width});
    }
  }

 private:
  [[nodiscard]] std::span<const float> taps(Axis axis) const {
    const int radius = stencil_.radius[index(axis)];
    return std::span(stencil_.taps[index(axis)])
        .subspan(Stencil::kMaxRadius - radius, (2 * radius) + 1);
  }
  [[nodiscard]] int ring_rows() const { return (2 * stencil_.radius[1]) + 1; }
  [[nodiscard]] std::size_t row_offset(int row) const {
    return static_cast<std::size_t>(row) * pitch_;
  }

  void filter_row(Task& task, int y, bool counted, float* out) const {
    float* line = task.scratch() + row_offset(ring_rows() + 1) + Stencil::kMaxRadius;
    const int radius = stencil_.radius[0];
    task.read_extended(y, line, radius, stencil_.border, counted);
    weighted_sum(taps(Axis::x), [=](int k) { return line + k - radius; }, pitch_, out);
  }

  Stencil stencil_;
  Size size_;
  int pitch_;
};

}  // namespace

Kernel prepare(const Pass& pass, const Stencil& pattern) {
  const Band band(pattern, pass.input.size);
  // A band reads a halo of 2r rows, which this keeps to at most an eighth of those that it writes.
  const int rows_each = std::max(32, 16 * pattern.radius[1]);
  return in_shares(pass.input.size.height, rows_each, band.scratch(), band);
}

}  // namespace tomoprep::cpu
