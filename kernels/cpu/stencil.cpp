#include <algorithm>
#include <array>

#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

/// The pixels that are summed at a time, in vector registers.
constexpr int kBlock = 64;

using Rows = std::array<const float*, (2 * Stencil::kMaxRadius) + 1>;

/// Computes out[i] = sum over k of taps[k] rows[k][i]. `width` is a multiple of kBlock.
void weighted_sum(const Rows& rows, const Stencil& stencil, Axis axis, int width, float* out) {
  const int radius = stencil.radius[index(axis)];
  const float* taps = &stencil.taps[index(axis)][Stencil::kMaxRadius - radius];
  vectorized([&] {
    for (int x = 0; x < width; x += kBlock) {
      std::array<float, kBlock> sums{};
      for (int k = 0; k <= 2 * radius; ++k) {
        const float* row = rows[k] + x;
        for (int i = 0; i < kBlock; ++i) sums[i] = mad(taps[k], row[i], sums[i]);
      }
      std::ranges::copy(sums, out + x);
    }
  });
}

/// Filters a band of rows. A ring buffer keeps only the last 2r + 1 rows, already filtered along x.
class Band {
 public:
  Band(const Stencil& stencil, Size size)
      : stencil_(stencil), size_(size), pitch_(round_up(size.width, kBlock)) {}

  [[nodiscard]] std::size_t scratch() const {
    return row_offset(ring_rows() + 1) + pitch_ + kBlock;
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
      Rows rows{};
      for (int k = 0; k <= 2 * radius; ++k) rows[k] = ring(y - (2 * radius) + k);
      weighted_sum(rows, stencil_, Axis::y, pitch_, result);
      task.write(0, y - radius, {result, result + size_.width});
    }
  }

 private:
  [[nodiscard]] int ring_rows() const { return (2 * stencil_.radius[1]) + 1; }
  [[nodiscard]] std::size_t row_offset(int row) const {
    return static_cast<std::size_t>(row) * pitch_;
  }

  void filter_row(Task& task, int y, bool counted, float* out) const {
    float* line = task.scratch() + row_offset(ring_rows() + 1) + Stencil::kMaxRadius;
    const int radius = stencil_.radius[0];
    task.read_extended(y, line, radius, stencil_.border, counted);
    Rows shifted{};
    for (int k = 0; k <= 2 * radius; ++k) shifted[k] = line + k - radius;
    weighted_sum(shifted, stencil_, Axis::x, pitch_, out);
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
