#include "analysis/pixel_average.hpp"

#include <tbb/parallel_for.h>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/opencv.hpp"
#include "base/order_statistics.hpp"

namespace tomoprep::calibrate {
namespace {

/// The most frames in one median. Even splitting leaves at least six in a group, if the series has
/// that many, so three stray hits must coincide to sway the median.
constexpr int kGroup = 11;

/// For each pixel, takes the median of `term(sample, pixel)` in each group of up to kGroup frames,
/// and averages the medians. Stray hits are rare, so they hardly ever sway a group. A group of two
/// samples gives the lower one.
template <class Term>
FloatFrame mean_of_medians(const FrameReader& series, Term term) {
  const int groups = (series.frames + kGroup - 1) / kGroup;
  FloatFrame result;
  for (int group = 0, next = 0; group < groups; ++group) {
    std::vector<FloatFrame> frames((series.frames - next) / (groups - group));
    for (FloatFrame& frame : frames) frame = series.read(next++);
    if (result.empty()) result = FloatFrame(frames.front().size);
    tbb::parallel_for(std::size_t{0}, result.pixels.size(), [&](std::size_t i) {
      std::array<float, kGroup> values{};
      int count = 0;
      for (const FloatFrame& frame : frames) {
        if (std::isfinite(frame.pixels[i])) values[count++] = term(frame.pixels[i], i);
      }
      if (count == 0) return;
      const float middle = median_of_few(values.data(), count);
      result.pixels[i] += (count == 2 ? values[0] : middle) / static_cast<float>(groups);
    });
  }
  return result;
}

/// How far above `centre` each pixel's samples can lie by noise alone: about seven standard
/// deviations. A few frames say little about one pixel's noise, so its neighbours' counts too.
FloatFrame limits_of(const FrameReader& series, const FloatFrame& centre) {
  FloatFrame spread = mean_of_medians(
      series, [&](float sample, std::size_t i) { return std::abs(sample - centre.pixels[i]); });
  if (series.frames == 2)
    cv::absdiff(as_mat(series.read(0)), as_mat(series.read(1)), as_mat(spread));
  cv::patchNaNs(as_mat(spread));
  FloatFrame limits(centre.size);
  cv::medianBlur(as_mat(spread), as_mat(limits), 5);
  // With three frames, the median deviation is just the smaller of two, so it runs low.
  const float factor = series.frames == 3 ? 20 : 12;
  for (std::size_t i = 0; i < limits.pixels.size(); ++i) {
    // Integer samples can have a median deviation of 0, and yet differ by a count or two.
    const float rounding = std::floor(centre.pixels[i]) == centre.pixels[i] ? 2 : 0;
    limits.pixels[i] =
        std::max({factor * limits.pixels[i], series.frames > 2 ? 6 * spread.pixels[i] : 0, rounding,
                  1e-5F * std::abs(centre.pixels[i])});
  }
  return limits;
}

}  // namespace

Average average(const FrameReader& series) {
  const FloatFrame centre =
      mean_of_medians(series, [](float sample, std::size_t) { return sample; });
  const FloatFrame limits = limits_of(series, centre);
  struct Sums {
    double count = 0;
    double first = 0;
    double second = 0;
  };
  std::vector<Sums> sums(centre.pixels.size());
  Average result{series.frames, centre, FloatFrame(centre.size)};
  for (int index = 0; index < series.frames; ++index) {
    const FloatFrame frame = series.read(index);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const double offset = frame.pixels[i] - centre.pixels[i];
      if (!std::isfinite(offset) || offset > limits.pixels[i]) {
        ++result.hits;
        continue;
      }
      sums[i] = {sums[i].count + 1, sums[i].first + offset, sums[i].second + (offset * offset)};
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const auto [count, first, second] = sums[i];
    if (count > 0) result.mean.pixels[i] += static_cast<float>(first / count);
    if (count > 1)
      result.noise.pixels[i] = static_cast<float>(
          std::sqrt(std::max(0.0, second - (first * first / count)) / (count - 1)));
  }
  return result;
}

}  // namespace tomoprep::calibrate
