// A 2-D convolution as transforms along rows, then columns, then rows. The rows beyond the frame
// repeat its first and last, so only the frame's own rows are transformed and kept.

#include <algorithm>
#include <complex>
#include <vector>

#include "kernels/cpu/fft.hpp"
#include "kernels/cpu/task.hpp"

namespace tomoprep::cpu {
namespace {

class PlaneConvolver {
 public:
  PlaneConvolver(const PlaneFilter& filter, const Input& input)
      : filter_(filter),
        size_(input.size),
        image_(input.image),
        along_rows_(filter.period.width),
        along_columns_(filter.period.height),
        spectra_(static_cast<std::size_t>(filter.bins()) * size_.height) {}

  /// The columns of a task: a cache line of each row.
  static constexpr int kColumns = 8;

  /// First phase: pads row y to the period, transforms it, and keeps its half spectrum.
  void transform_row(Task& task, int y) {
    const int period = filter_.period.width;
    const float* row = task.memory().at(image_, 0, y);
    for (int x = 0; x < period; ++x)
      line(task, 0, period)[x] = row[PlaneFilter::source(x, size_.width, period)];
    along_rows_.forward(floats(task, 0, period), floats(task, 1, period));
    std::copy_n(line(task, 1, period), filter_.bins(), spectrum(y));
  }

  /// Second phase: filters some columns of the rows' spectra.
  void filter_columns(Task& task, Share bins) {
    const int period = filter_.period.height;
    // Gather the columns, padded to the period.
    for (int y = 0; y < period; ++y) {
      const Complex* row = spectrum(PlaneFilter::source(y, size_.height, period)) + bins.begin;
      for (int i = 0; i < bins.size(); ++i) line(task, i + 1, period)[y] = row[i];
    }
    // Transform each column, multiply it by the response, and transform it back.
    for (int i = 0; i < bins.size(); ++i) {
      along_columns_.forward(floats(task, i + 1, period), floats(task, 0, period));
      for (int k = 0; k < period; ++k)
        line(task, 0, period)[k] *= filter_.gain(task.memory(), bins.begin + i, k);
      along_columns_.inverse(floats(task, 0, period), floats(task, i + 1, period));
    }
    // Put the frame's own rows back.
    for (int y = 0; y < size_.height; ++y) {
      for (int i = 0; i < bins.size(); ++i)
        spectrum(y)[bins.begin + i] = line(task, i + 1, period)[y];
    }
  }

  /// Third phase: turns row y's half spectrum into output pixels.
  void restore_row(Task& task, int y) {
    const int period = filter_.period.width;
    // Complete the spectrum by conjugate symmetry, and transform it back.
    for (int k = 0; k < period; ++k) {
      line(task, 0, period)[k] =
          k < filter_.bins() ? spectrum(y)[k] : std::conj(spectrum(y)[period - k]);
    }
    along_rows_.inverse(floats(task, 0, period), floats(task, 1, period));
    // Write the real parts through the epilogue.
    const std::span values(task.scratch(), size_.width);
    for (int x = 0; x < size_.width; ++x) values[x] = line(task, 1, period)[x].real();
    task.write(0, y, values);
  }

 private:
  using Complex = std::complex<float>;

  static float* floats(const Task& task, int index, int period) {
    return task.scratch() + (std::size_t{2} * index * period);
  }
  static Complex* line(const Task& task, int index, int period) {
    return reinterpret_cast<Complex*>(floats(task, index, period));
  }
  Complex* spectrum(int y) { return &spectra_[static_cast<std::size_t>(y) * filter_.bins()]; }

  PlaneFilter filter_;
  Size size_;
  PassImage image_;
  Fft along_rows_;
  Fft along_columns_;
  std::vector<Complex> spectra_;
};

}  // namespace

Kernel prepare(const Pass& pass, const PlaneFilter& pattern) {
  const auto convolver = std::make_shared<PlaneConvolver>(pattern, pass.input);
  const auto by_rows = [&](void (PlaneConvolver::*step)(Task&, int)) {
    return in_shares(pass.input.size.height, 16, std::size_t{4} * pattern.period.width,
                     [=](Task& task, Share rows) {
                       for (int y = rows.begin; y < rows.end; ++y) ((*convolver).*step)(task, y);
                     });
  };
  constexpr int kColumns = PlaneConvolver::kColumns;
  const Kernel columns =
      in_shares(pattern.bins(), kColumns, std::size_t{2} * (kColumns + 1) * pattern.period.height,
                [=](Task& task, Share bins) { convolver->filter_columns(task, bins); });
  Kernel all = then(then(by_rows(&PlaneConvolver::transform_row), columns),
                    by_rows(&PlaneConvolver::restore_row));
  all.own_bytes = 2 * sizeof(float) * pattern.bins() * pass.input.size.height;
  return all;
}

}  // namespace tomoprep::cpu
