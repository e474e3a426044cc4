#include "analysis/motion.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "analysis/deviation.hpp"
#include "analysis/opencv.hpp"
#include "analysis/shadows.hpp"
#include "base/order_statistics.hpp"

namespace tomoprep {
namespace {

/// The places of the correlation's peaks, to a fraction of a pixel: the highest first, and then the
/// few that rival it. Empty unless the views are alike enough.
std::vector<cv::Vec2d> shifts_between(const cv::Mat& before, const cv::Mat& after, int reach,
                                      int bin) {
  if (before.empty() || after.empty()) return {};
  const cv::Mat1f c = shadows::correlation(before, after, reach);
  double peak = 0;
  cv::Point at;
  cv::minMaxLoc(c, nullptr, &peak, nullptr, &at);
  // A real spectrum is stored by halves, so its norm has half of the energy.
  const double if_equal =
      2 * cv::norm(before) * cv::norm(after) / static_cast<double>(before.total());
  const cv::Rect inner(1, 1, c.cols - 2, c.rows - 2);
  if (!(peak > 0.25 * if_equal) || !inner.contains(at)) return {};
  const auto refined = [&](cv::Point top) {
    const auto beyond = [&](cv::Point step) {
      const double curve = (2.0 * c(top)) - c(top - step) - c(top + step);
      return curve > 0 ? (c(top + step) - c(top - step)) / (2 * curve) : 0;
    };
    return bin * cv::Vec2d(top.x - reach + beyond({1, 0}), top.y - reach + beyond({0, 1}));
  };
  cv::Mat1f highest_around;
  cv::dilate(c, highest_around, cv::Mat());
  std::vector<cv::Point> rivals;
  cv::findNonZero((c == highest_around) & (c > peak / 2), rivals);
  std::ranges::sort(rivals, {}, [&](cv::Point top) { return -c(top); });
  std::vector shifts = {refined(at)};
  constexpr std::size_t kMostPeaks = 4;
  for (const cv::Point top : rivals) {
    if (top != at && inner.contains(top) && shifts.size() < kMostPeaks)
      shifts.push_back(refined(top));
  }
  return shifts;
}

/// From one view to the next, along one axis.
struct Step {
  int view;
  double place;  ///< Half way between the two views.
  double width;
  double shift;
  std::vector<double> rivals;  ///< The shifts of lower peaks.
};

/// The shift that the nearest other steps predict for step i: a Theil-Sen line through their rates,
/// which one of them that is off does not sway.
double predicted(std::span<const Step> steps, int i) {
  constexpr int kNearest = 6;
  const auto count = static_cast<int>(steps.size());
  const int first = std::clamp(i - (kNearest / 2), 0, std::max(0, count - 1 - kNearest));
  const int end = std::min(count, first + kNearest + 1);
  const auto rate = [&](int k) { return steps[k].shift / steps[k].width; };
  std::vector<float> values;
  for (int a = first; a < end; ++a) {
    for (int b = a + 1; b < end; ++b) {
      if (a != i && b != i && steps[a].place != steps[b].place)
        values.push_back(
            static_cast<float>((rate(b) - rate(a)) / (steps[b].place - steps[a].place)));
    }
  }
  const double slope = values.empty() ? 0 : quantile(values, 0.5);
  values.clear();
  for (int k = first; k < end; ++k) {
    if (k != i)
      values.push_back(static_cast<float>(rate(k) + (slope * (steps[i].place - steps[k].place))));
  }
  return quantile(values, 0.5) * steps[i].width;
}

/// Each step's shift less the predicted one, or 0 where the sweep's own scatter explains that.
std::vector<double> jumps_in(std::span<const Step> steps) {
  const auto count = static_cast<int>(steps.size());
  std::vector<double> jumps(count);
  for (int i = 0; i < count; ++i) jumps[i] = steps[i].shift - predicted(steps, i);
  const double scatter =
      robust_deviation(jumps.size(), [&](std::size_t i) { return static_cast<float>(jumps[i]); });
  for (int i = 0; i < count; ++i) {
    // Each height has its own shift, and the peak wanders among them.
    constexpr double kSlack = 0.2;
    // At either end the line is extrapolated, and so less sure.
    const double doubt = i == 0 || i == count - 1 ? 1.5 : 1;
    const double allowed =
        doubt * std::max(6 * scatter, kSlack * std::abs(steps[i].shift - jumps[i]));
    // Where two layers of the object match about equally, either may give the highest peak.
    const auto is_as_predicted = [&](double shift) {
      return std::abs(shift - (steps[i].shift - jumps[i])) <= std::max(1.0, allowed);
    };
    if (is_as_predicted(steps[i].shift) || std::ranges::any_of(steps[i].rivals, is_as_predicted))
      jumps[i] = 0;
  }
  return jumps;
}

}  // namespace

MotionWatch::MotionWatch(int views, int bin, bool is_logarithmic)
    : bin_(bin), is_logarithmic_(is_logarithmic), has_come_(views), shifts_(views) {}

bool MotionWatch::has(int view) const {
  const std::scoped_lock lock(mutex_);
  return has_come_[view];
}

void MotionWatch::add(int view, const FloatFrame& thumbnail) {
  if (std::min(thumbnail.size.width, thumbnail.size.height) < shadows::kLeastSide) return;
  cv::Mat1f detail = as_mat(thumbnail).clone();
  const int reach = shadows::reach_in(detail.size());
  const cv::Mat1b field = shadows::field_of({&detail, 1}, is_logarithmic_);
  cv::Mat spectrum;
  if (cv::countNonZero(field) >= shadows::kLeastSide * shadows::kLeastSide) {
    shadows::keep_detail(detail, is_logarithmic_);
    spectrum = shadows::spectrum_of(detail, field, reach);
  }

  std::unique_lock lock(mutex_);
  if (has_come_[view]) return;
  has_come_[view] = true;
  spectra_[view] = spectrum;
  const auto spectrum_at = [&](int other) {
    return spectra_.contains(other) ? spectra_[other] : cv::Mat();
  };
  const cv::Mat before = spectrum_at(view - 1);
  const cv::Mat after = spectrum_at(view + 1);
  const auto is_awaited = [&](int other) {
    return other >= 0 && other < std::ssize(has_come_) && !has_come_[other];
  };
  std::erase_if(spectra_, [&](const auto& kept) {
    return !is_awaited(kept.first - 1) && !is_awaited(kept.first + 1);
  });
  lock.unlock();
  // Each step is measured by whichever of its two views comes last, so no other thread writes it.
  if (!before.empty()) shifts_[view] = shifts_between(before, spectrum, reach, bin_);
  if (!after.empty()) shifts_[view + 1] = shifts_between(spectrum, after, reach, bin_);
}

std::vector<int> MotionWatch::moved(std::span<const double> places, Axis sweep_axis,
                                    const std::vector<bool>& unusable) const {
  std::array<std::vector<Step>, 2> steps;
  for (int view = 1; view < std::ssize(shifts_); ++view) {
    const std::vector<cv::Vec2d>& peaks = shifts_[view];
    const double width = places[view] - places[view - 1];
    if (peaks.empty() || unusable[view - 1] || unusable[view] || width == 0) continue;
    for (const int axis : {0, 1}) {
      Step& step = steps.at(axis).emplace_back(
          Step{view, places[view] - (width / 2), width, peaks[0][axis], {}});
      for (const cv::Vec2d& rival : std::span(peaks).subspan(1)) step.rivals.push_back(rival[axis]);
    }
  }
  constexpr std::size_t kLeastSteps = 6;
  const std::size_t count = steps[0].size();
  if (count < kLeastSteps || 2 * count < shifts_.size()) return {};
  const std::vector<double> along = jumps_in(steps.at(index(sweep_axis)));
  const std::vector<double> across = jumps_in(steps.at(index(other(sweep_axis))));

  std::vector<int> views;
  for (std::size_t i = 0; i < count; ++i) {
    if (along[i] == 0 && across[i] == 0) continue;
    // An object that is out of place in one view alone steps back in the next, which is sound.
    const bool steps_back = !views.empty() && views.back() == steps[0][i].view - 1 &&
                            std::hypot(along[i] + along[i - 1], across[i] + across[i - 1]) <
                                std::hypot(along[i], across[i]) / 2;
    if (!steps_back) views.push_back(steps[0][i].view);
  }
  return views;
}

}  // namespace tomoprep
