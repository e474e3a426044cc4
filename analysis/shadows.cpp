#include "analysis/shadows.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace tomoprep::shadows {
namespace {

/// The columns of a view between any collimator blades. A blade darkens whole columns, where
/// anatomy leaves some of each column bright. The margin allows for a blade that is turned a few
/// degrees.
cv::Range lit_columns(const cv::Mat1f& smooth, bool is_logarithmic) {
  cv::Mat1f brightest;
  cv::reduce(smooth, brightest, 0, cv::REDUCE_MAX);
  if (is_logarithmic) cv::exp(cv::min(brightest, 30), brightest);
  const float dark = 0.3F * *std::ranges::max_element(std::span(brightest[0], brightest.total()));
  const auto depth = [&](int first, int step) {
    int count = 0;
    while (3 * count < smooth.cols && brightest(first + (step * count)) < dark) ++count;
    return count == 0 ? 0 : count + (smooth.rows / 12) + kCoarse;
  };
  return {depth(0, 1), smooth.cols - depth(smooth.cols - 1, -1)};
}

}  // namespace

cv::Mat1b field_of(std::span<const cv::Mat1f> views, bool is_logarithmic) {
  cv::Rect lit({}, views.front().size());
  cv::Mat1b has_signal(lit.size(), 255);
  for (const cv::Mat1f& view : views) {
    cv::Mat1f smooth;
    cv::medianBlur(is_logarithmic ? cv::Mat1f(-view) : view, smooth, 5);
    const cv::Range x = lit_columns(smooth, is_logarithmic);
    const cv::Range y = lit_columns(smooth.t(), is_logarithmic);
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

void keep_detail(cv::Mat1f& view, bool is_logarithmic) {
  if (!is_logarithmic) cv::log(cv::max(view, (1e-4 * cv::mean(cv::abs(view))[0]) + 1e-30), view);
  cv::Mat1f coarse;
  cv::GaussianBlur(view, coarse, {}, kCoarse);
  cv::GaussianBlur(view, view, {}, 1);
  view -= coarse;
}

int reach_in(cv::Size size) {
  return std::clamp(std::min(size.width, size.height) / 4, 4 * kCoarse, 96);
}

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

cv::Mat1f correlation(const cv::Mat& before, const cv::Mat& after, int reach) {
  cv::Mat product;
  cv::mulSpectrums(after, before, product, 0, true);
  cv::Mat1f c;
  cv::idft(product, c, cv::DFT_REAL_OUTPUT | cv::DFT_SCALE);
  cv::Mat1f near((2 * reach) + 1, (2 * reach) + 1);
  for (int y = -reach; y <= reach; ++y) {
    for (int x = -reach; x <= reach; ++x)
      near(y + reach, x + reach) = c((y + c.rows) % c.rows, (x + c.cols) % c.cols);
  }
  return near;
}

}  // namespace tomoprep::shadows
