#include "analysis/direction.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "analysis/opencv.hpp"
#include "base/order_statistics.hpp"
#include "base/rounding.hpp"

namespace tomoprep {
namespace {

using Thumbnails = std::vector<cv::Mat1f>;

constexpr int kLeastViews = 5;
/// More views add less to the evidence than to the time that reading them takes.
constexpr int kMostViews = 9;
/// The wider of the two Gaussians whose difference keeps the detail, in pixels of a thumbnail.
constexpr int kCoarse = 4;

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

/// The columns of a view between any collimator blades. A blade darkens whole columns, where
/// anatomy leaves some of each column bright. The margin allows for a blade that is turned a few
/// degrees.
cv::Range lit_columns(const cv::Mat1f& view, bool is_logarithmic) {
  cv::Mat1f smooth;
  cv::medianBlur(is_logarithmic ? cv::Mat1f(-view) : view, smooth, 5);
  cv::Mat1f brightest;
  cv::reduce(smooth, brightest, 0, cv::REDUCE_MAX);
  if (is_logarithmic) cv::exp(cv::min(brightest, 30), brightest);
  const float dark = 0.3F * *std::ranges::max_element(std::span(brightest[0], brightest.total()));
  const auto depth = [&](int first, int step) {
    int count = 0;
    while (3 * count < view.cols && brightest(first + (step * count)) < dark) ++count;
    return count == 0 ? 0 : count + (view.rows / 12) + kCoarse;
  };
  return {depth(0, 1), view.cols - depth(view.cols - 1, -1)};
}

/// Marks the pixels that are inside the field in every view, and far enough from its edge.
cv::Mat1b field_of(const Thumbnails& views, bool is_logarithmic) {
  cv::Rect lit({}, views.front().size());
  cv::Mat1b has_signal(lit.size(), 255);
  for (const cv::Mat1f& view : views) {
    const cv::Range x = lit_columns(view, is_logarithmic);
    const cv::Range y = lit_columns(view.t(), is_logarithmic);
    lit &= cv::Rect(x.start, y.start, std::max(0, x.size()), std::max(0, y.size()));
    // A blank view says nothing of the field.
    if (const cv::Mat1b own(view > 0); !is_logarithmic && cv::mean(own)[0] > 0.25 * 255)
      has_signal &= own;
  }
  cv::morphologyEx(has_signal, has_signal, cv::MORPH_CLOSE, cv::Mat());  // Dead pixels are no edge.
  cv::Mat1b field(has_signal.size(), 0);
  if (!lit.empty()) has_signal(lit).copyTo(field(lit));
  cv::erode(field, field, cv::Mat1b((6 * kCoarse) + 1, (6 * kCoarse) + 1, 1));
  return field;
}

/// Replaces a view by the fine detail of its logarithm.
void keep_detail(cv::Mat1f& view, bool is_logarithmic) {
  if (!is_logarithmic) cv::log(cv::max(view, (1e-4 * cv::mean(cv::abs(view))[0]) + 1e-30), view);
  cv::Mat1f coarse;
  cv::GaussianBlur(view, coarse, {}, kCoarse);
  cv::GaussianBlur(view, view, {}, 1);
  view -= coarse;
}

/// Takes out what stays where it is, such as the panel's pattern and its defects.
void remove_still_parts(Thumbnails& views) {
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

/// The spectrum of a view's field, with room for shifts of `reach`. Values are clipped, so that a
/// few stray hits that happen to line up cannot make a peak.
cv::Mat spectrum_of(cv::Mat1f view, const cv::Mat1b& field, int reach) {
  const double limit = 4 * cv::mean(cv::abs(view), field)[0];
  view = cv::min(cv::max(view, -limit), limit);
  const cv::Mat1f padded(cv::getOptimalDFTSize(view.rows + reach),
                         cv::getOptimalDFTSize(view.cols + reach), 0.0F);
  cv::Mat1f(view / std::max(limit, 1e-6)).copyTo(padded(cv::Rect({}, view.size())), field);
  cv::Mat spectrum;
  cv::dft(padded, spectrum);
  return spectrum;
}

/// c(d) - c(-d) for the cross-correlation c of two views, with d = 0 in the middle. What the views
/// share without moving cancels in it.
cv::Mat1f odd_correlation(const cv::Mat& before, const cv::Mat& after, int reach) {
  cv::Mat product;
  cv::mulSpectrums(after, before, product, 0, true);
  cv::Mat1f c;
  cv::idft(product, c, cv::DFT_REAL_OUTPUT | cv::DFT_SCALE);
  const auto at = [&](int x, int y) { return c((y + c.rows) % c.rows, (x + c.cols) % c.cols); };
  cv::Mat1f odd((2 * reach) + 1, (2 * reach) + 1);
  for (int y = -reach; y <= reach; ++y) {
    for (int x = -reach; x <= reach; ++x) odd(y + reach, x + reach) = at(x, y) - at(-x, -y);
  }
  return odd;
}

std::optional<ShadowMotion> judge(const Thumbnails& pairs, int reach) {
  cv::Mat1f sum(pairs.front().size(), 0.0F);
  for (const cv::Mat1f& pair : pairs) sum += pair;
  double peak = 0;
  cv::Point place;
  cv::minMaxLoc(sum, nullptr, &peak, nullptr, &place);
  const cv::Mat1f sizes(cv::abs(sum));
  constexpr double kDeviationsPerMedian = 1.4826;
  const double scatter = kDeviationsPerMedian * quantile({sizes[0], sizes.total()}, 0.5);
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
  constexpr int kLeastSide = 16 * kCoarse;
  if (views.frames < kLeastViews || std::min(views.size.width, views.size.height) < kLeastSide)
    return std::nullopt;
  const std::vector<int> chosen = choose_views(views.frames, search.angles_deg);
  const auto count = static_cast<int>(chosen.size());
  Thumbnails small(count);
  tbb::parallel_for(
      0, count, [&](int i) { small[i] = thumbnail_of(views.frame(chosen[i]), search.pitch_mm); });
  const cv::Mat1b field = field_of(small, search.is_logarithmic);
  if (cv::countNonZero(field) < kLeastSide * kLeastSide) return std::nullopt;
  tbb::parallel_for(0, count, [&](int i) { keep_detail(small[i], search.is_logarithmic); });
  remove_still_parts(small);

  const int reach = std::clamp(std::min(field.rows, field.cols) / 4, 4 * kCoarse, 96);
  std::vector<cv::Mat> spectra(count);
  tbb::parallel_for(0, count, [&](int i) { spectra[i] = spectrum_of(small[i], field, reach); });
  Thumbnails pairs(count - 1);
  tbb::parallel_for(0, count - 1,
                    [&](int i) { pairs[i] = odd_correlation(spectra[i], spectra[i + 1], reach); });
  return judge(pairs, reach);
}

}  // namespace tomoprep
