#include "analysis/find_defects.hpp"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>

#include "analysis/deviation.hpp"
#include "analysis/opencv.hpp"
#include "base/order_statistics.hpp"
#include "data/neighbourhood.hpp"

namespace tomoprep::calibrate {
namespace {

/// The threshold for a defect, in standard deviations. Of 4 million good pixels with a Gaussian
/// pattern, fewer than one lies this far out; the margin is for real panels' heavier tails.
constexpr float kDeviations = 8;

/// Marks the pixels that are much noisier than their neighbourhood, given at least 3 frames.
/// Returns the median noise of each pixel's neighbourhood.
FloatFrame mark_noisy(const Average& series, Mask& defects) {
  FloatFrame usual = neighbourhood_medians(series.noise);
  if (series.frames < 3) return usual;
  // A standard deviation from n samples has a relative uncertainty of 1 / sqrt(2 (n - 1)).
  const float factor =
      std::max(3.0F, 1 + (kDeviations / std::sqrt(2.0F * static_cast<float>(series.frames - 1))));
  for (std::size_t i = 0; i < usual.pixels.size(); ++i) {
    if (usual.pixels[i] > 0 && series.noise.pixels[i] > factor * usual.pixels[i])
      defects.pixels[i] |= kNoisy;
  }
  return usual;
}

void mark_dead(const Average& dark, const Average& flat, Mask& defects) {
  const FloatFrame noise = mark_noisy(flat, defects);
  FloatFrame response(flat.mean.size);
  cv::subtract(as_mat(flat.mean), as_mat(dark.mean), as_mat(response));
  const FloatFrame usual = neighbourhood_medians(response);
  const auto off = [&](std::size_t i) { return response.pixels[i] - usual.pixels[i]; };
  const float pattern = robust_deviation(usual.pixels.size(), [&](std::size_t i) {
    return usual.pixels[i] > 0 ? off(i) / usual.pixels[i] : 0;
  });
  // A flat field corrects a gain that is a little off, so that is no defect on any panel.
  const float tolerance = std::clamp(kDeviations * pattern, 0.15F, 0.5F);
  const float by_noise = kDeviations / std::sqrt(static_cast<float>(flat.frames));
  // Pixels in a collimator's shadow have no response to judge, so they are skipped.
  const auto lit = static_cast<float>(0.05 * quantile(usual.pixels, 0.9));
  for (std::size_t i = 0; i < usual.pixels.size(); ++i) {
    if (usual.pixels[i] > lit &&
        std::abs(off(i)) > std::max(tolerance * usual.pixels[i], by_noise * noise.pixels[i])) {
      defects.pixels[i] |= kDead;
    }
  }
}

}  // namespace

Mask find_defects(const Average& dark, const Average* flat) {
  Mask defects(dark.mean.size);
  const FloatFrame noise = mark_noisy(dark, defects);
  const FloatFrame usual = neighbourhood_medians(dark.mean);
  const auto off = [&](std::size_t i) { return dark.mean.pixels[i] - usual.pixels[i]; };
  const float pattern = robust_deviation(usual.pixels.size(), off);
  for (std::size_t i = 0; i < usual.pixels.size(); ++i) {
    const float limit =
        kDeviations * std::max({pattern, noise.pixels[i], 1e-3F * std::abs(usual.pixels[i])});
    if (std::abs(off(i)) > limit) defects.pixels[i] |= kHot;
  }
  if (flat != nullptr) mark_dead(dark, *flat, defects);
  return defects;
}

DefectSummary summarize(const Mask& defects) {
  DefectSummary summary;
  for (const std::uint8_t bits : defects.pixels) {
    if (bits == 0) continue;
    ++summary.pixels;
    ++((bits & kDead) != 0 ? summary.dead : ((bits & kHot) != 0 ? summary.hot : summary.noisy));
  }
  const cv::Mat all = as_mat(defects);
  const cv::Mat rest = all.clone();
  const auto take_line = [&](const cv::Mat& line, cv::Mat same_in_rest) {
    if (cv::countNonZero(line) < std::max(4, static_cast<int>(line.total()) / 4)) return;
    ++summary.lines;
    same_in_rest = 0;
  };
  for (int y = 0; y < all.rows; ++y) take_line(all.row(y), rest.row(y));
  for (int x = 0; x < all.cols; ++x) take_line(all.col(x), rest.col(x));
  cv::Mat labels;
  cv::Mat_<int> statistics;
  cv::Mat centres;
  const int groups = cv::connectedComponentsWithStats(rest, labels, statistics, centres);
  for (int group = 1; group < groups; ++group)
    summary.clusters += statistics(group, cv::CC_STAT_AREA) > 1 ? 1 : 0;
  return summary;
}

}  // namespace tomoprep::calibrate
