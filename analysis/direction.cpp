#include "analysis/direction.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "analysis/deviation.hpp"
#include "analysis/opencv.hpp"
#include "analysis/shadows.hpp"
#include "base/order_statistics.hpp"
#include "base/rounding.hpp"

namespace tomoprep {
namespace {

using shadows::kCoarse;
using shadows::kLeastSide;
using Images = std::vector<cv::Mat1f>;

constexpr int kLeastViews = 5;
/// More views add less to the evidence than to the time that reading them takes.
constexpr int kMostViews = 9;

/// The views about the middle of the sweep, in the order of their angles, and a degree or more
/// apart where the sweep is that long.
std::vector<int> choose_views(int views, std::span<const double> angles) {
  std::vector<int> order(views);
  std::iota(order.begin(), order.end(), 0);
  const int count = std::min(views, kMostViews);
  int stride = 1;
  if (const int middle = views / 2; !angles.empty()) {
    std::ranges::sort(order, {}, [&](int view) { return std::pair(angles[view], view); });
    const double step = (angles[order[middle + 1]] - angles[order[middle - 1]]) / 2;
    stride = static_cast<int>(
        std::clamp(std::ceil(0.9 / std::max(step, 1e-6)), 1.0, (views - 1.0) / (count - 1)));
  }
  std::vector<int> chosen(count);
  for (int i = 0; i < count; ++i)
    chosen[i] = order[((views - 1 - (stride * (count - 1))) / 2) + (i * stride)];
  return chosen;
}

/// Bins a view to about 0.3 mm, and to at most 1024 pixels a side.
cv::Mat1f thumbnail_of(FloatFrame view, double pitch_mm) {
  const auto [width, height] = view.size;
  const double by_pitch =
      pitch_mm > 0 ? std::min(0.3 / pitch_mm, std::min(width, height) / 128.0) : 1;
  const int factor = std::min({std::max({1, static_cast<int>(std::lround(by_pitch)),
                                         divide_up(std::max(width, height), 1024)}),
                               width, height});
  for (float& value : view.pixels) value = std::abs(value) < 1e30F ? value : 0;
  const cv::Size size(width / factor, height / factor);
  cv::Mat1f small;
  cv::resize(as_mat(view)(cv::Rect({}, size * factor)), small, size, 0, 0, cv::INTER_AREA);
  return small;
}

/// Takes out what stays where it is, such as the panel's pattern and its defects.
void remove_still_parts(Images& views) {
  tbb::parallel_for(0, views.front().rows, [&](int y) {
    std::array<float, kMostViews> values{};
    for (int x = 0; x < views.front().cols; ++x) {
      std::ranges::transform(views, values.begin(),
                             [&](const cv::Mat1f& view) { return view(y, x); });
      const float median = median_of_few(values.data(), static_cast<int>(views.size()));
      for (cv::Mat1f& view : views) view(y, x) -= median;
    }
  });
}

/// c(d) - c(-d) for the cross-correlation c of two views, with d = 0 in the middle. What the views
/// share without moving cancels in it.
cv::Mat1f odd_correlation(const cv::Mat& before, const cv::Mat& after, int reach) {
  const cv::Mat1f c = shadows::correlation(before, after, reach);
  cv::Mat1f mirrored;
  cv::flip(c, mirrored, -1);
  return c - mirrored;
}

std::optional<ShadowMotion> judge(const Images& pairs, int reach) {
  cv::Mat1f sum(pairs.front().size(), 0.0F);
  for (const cv::Mat1f& pair : pairs) sum += pair;
  double peak = 0;
  cv::Point place;
  cv::minMaxLoc(sum, nullptr, &peak, nullptr, &place);
  const double scatter = robust_deviation(sum.total(), [&](std::size_t i) { return sum[0][i]; });
  const cv::Point shift = place - cv::Point(reach, reach);
  const bool along_x = std::abs(shift.x) > std::abs(shift.y);
  const int along = along_x ? shift.x : shift.y;
  if (std::abs(along) < 2 * std::abs(along_x ? shift.y : shift.x)) return std::nullopt;

  // A straight edge or a read-out line makes a ridge across the shift, where an object makes a
  // peak.
  const cv::Point aside = 3 * kCoarse * (along_x ? cv::Point(0, 1) : cv::Point(1, 0));
  const cv::Rect window({}, sum.size());
  double ridge = 0;
  for (const cv::Point side : {place + aside, place - aside})
    ridge = std::max<double>(ridge, window.contains(side) ? sum(side) : peak);
  const auto agrees = [&](const cv::Mat1f& pair) {
    return pair(place) > peak / (4.0 * static_cast<double>(pairs.size()));
  };
  if (!(peak - ridge > 10 * scatter) || 2 * ridge > peak ||
      3 * std::ranges::count_if(pairs, agrees) < 2 * std::ssize(pairs))
    return std::nullopt;
  return ShadowMotion{along_x ? Axis::x : Axis::y, along > 0};
}

}  // namespace

std::optional<ShadowMotion> find_shadow_motion(const FrameSource& views,
                                               const DirectionSearch& search) {
  if (views.frames < kLeastViews || std::min(views.size.width, views.size.height) < kLeastSide)
    return std::nullopt;
  const std::vector<int> chosen = choose_views(views.frames, search.angles_deg);
  const auto count = static_cast<int>(chosen.size());
  Images small(count);
  tbb::parallel_for(
      0, count, [&](int i) { small[i] = thumbnail_of(views.frame(chosen[i]), search.pitch_mm); });
  const cv::Mat1b field = shadows::field_of(small, search.is_logarithmic);
  if (cv::countNonZero(field) < kLeastSide * kLeastSide) return std::nullopt;
  tbb::parallel_for(0, count,
                    [&](int i) { shadows::keep_detail(small[i], search.is_logarithmic); });
  remove_still_parts(small);

  const int reach = shadows::reach_in(field.size());
  std::vector<cv::Mat> spectra(count);
  tbb::parallel_for(0, count,
                    [&](int i) { spectra[i] = shadows::spectrum_of(small[i], field, reach); });
  Images pairs(count - 1);
  tbb::parallel_for(0, count - 1,
                    [&](int i) { pairs[i] = odd_correlation(spectra[i], spectra[i + 1], reach); });
  return judge(pairs, reach);
}

}  // namespace tomoprep
