#include <algorithm>
#include <array>

#include "kernels/cpu/fft.hpp"
#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

/// Filters pairs of lines, held as the real and imaginary parts of one complex line.
class Convolver {
 public:
  Convolver(const LineFilter& filter, Size size)
      : filter_(filter),
        size_(size),
        samples_(size.along(filter.axis)),
        // The extra cache line keeps columns' pairs from sharing one cache set.
        stride_((2 * static_cast<std::size_t>(filter.length)) + 16),
        fft_(filter.length) {}

  static constexpr int kRows = 16;
  /// The columns of a task: two cache lines of each row.
  static constexpr int kColumns = 32;

  /// Returns the floats of scratch that a task needs: a spectrum, then the complex lines, then (for
  /// rows) the two real rows.
  [[nodiscard]] std::size_t scratch() const {
    return stride_ * (filter_.axis == Axis::x ? 3 : 1 + (kColumns / 2));
  }

  void operator()(Task& task, Share lines) const {
    if (filter_.axis == Axis::y) return filter_columns(task, lines);
    for (int y = lines.begin; y < lines.end; y += 2) filter_rows(task, y);
  }

 private:
  void filter_rows(Task& task, int y) const {
    float* pair = task.scratch() + stride_;
    const std::span upper(pair + stride_, samples_);
    const std::span lower(pair + stride_ + filter_.length, samples_);
    const bool has_lower = y + 1 < size_.height;
    // Read two rows through the prologue, and interleave them as one complex line.
    task.read(0, y, upper);
    if (has_lower) {
      task.read(0, y + 1, lower);
    } else {
      std::ranges::fill(lower, 0.0F);
    }
    vectorized([&] {
      for (std::size_t i = 0; i < upper.size(); ++i) {
        pair[2 * i] = upper[i];
        pair[(2 * i) + 1] = lower[i];
      }
    });
    // Convolve that line, split it into rows again, and write them through the epilogue.
    convolve(task, pair);
    vectorized([&] {
      for (std::size_t i = 0; i < upper.size(); ++i) {
        upper[i] = pair[2 * i];
        lower[i] = pair[(2 * i) + 1];
      }
    });
    task.write(0, y, upper);
    if (has_lower) task.write(0, y + 1, lower);
  }

  void filter_columns(Task& task, Share columns) const {
    const std::size_t pairs = divide_up(columns.size(), 2);
    const auto element = [&](std::size_t pair, std::size_t y) {
      return task.scratch() + (stride_ * (1 + pair)) + (2 * y);
    };
    std::array<float, kColumns> row{};  // An odd last column is paired with zeros.
    const std::span values(row.data(), columns.size());
    // Read the strip through the prologue, and transpose each two columns into a complex line.
    for (int y = 0; y < samples_; ++y) {
      task.read(columns.begin, y, values);
      for (std::size_t p = 0; p < pairs; ++p) std::copy_n(&row[2 * p], 2, element(p, y));
    }
    // Convolve the lines, transpose them back, and write the rows through the epilogue.
    for (std::size_t p = 0; p < pairs; ++p) convolve(task, element(p, 0));
    for (int y = 0; y < samples_; ++y) {
      for (std::size_t p = 0; p < pairs; ++p) std::copy_n(element(p, y), 2, &row[2 * p]);
      task.write(columns.begin, y, values);
    }
  }

  void convolve(const Task& task, float* floats) const {
    using Complex = LineFilter::Complex;
    auto* line = reinterpret_cast<Complex*>(floats);
    auto* bins = reinterpret_cast<Complex*>(task.scratch());
    const int n = samples_;
    const int length = filter_.length;
    const Complex first = line[0];
    const Complex last = line[n - 1];

    // Pad the line with zeros, and with its mirror images for the `reflect` border.
    std::fill(line + n, line + length, Complex{0, 0});
    if (filter_.border == Border::reflect) {
      std::reverse_copy(line + n - filter_.reach, line + n, line + n);
      std::reverse_copy(line, line + filter_.reach, line + length - filter_.reach);
    }
    // Transform, multiply by the filter's spectrum, and transform back.
    fft_.forward(floats, task.scratch());
    vectorized([=, spectrum = task.memory().at(filter_.spectrum)] {
      for (int k = 0; k < length; ++k) {
        const Complex a = bins[k];
        const Complex b = spectrum[k];
        bins[k] = {(a.real * b.real) - (a.imaginary * b.imaginary),
                   (a.real * b.imaginary) + (a.imaginary * b.real)};
      }
    });
    fft_.inverse(task.scratch(), floats);
    // Add the end values' share for the `nearest` border.
    if (filter_.border != Border::nearest) return;
    const float* of_first = task.memory().at(filter_.first_weights);
    const float* of_last = task.memory().at(filter_.last_weights);
    vectorized([=] {
      for (int i = 0; i < n; ++i) {
        line[i].real += (first.real * of_first[i]) + (last.real * of_last[i]);
        line[i].imaginary += (first.imaginary * of_first[i]) + (last.imaginary * of_last[i]);
      }
    });
  }

  LineFilter filter_;
  Size size_;
  int samples_;
  std::size_t stride_;
  Fft fft_;
};

}  // namespace

Kernel prepare(const Pass& pass, const LineFilter& pattern) {
  const Convolver convolver(pattern, pass.input.size);
  return in_shares(pass.input.size.across(pattern.axis),
                   pattern.axis == Axis::x ? Convolver::kRows : Convolver::kColumns,
                   convolver.scratch(), convolver);
}

}  // namespace tomoprep::cpu
