#include "app/preview/contact_sheet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "analysis/opencv.hpp"
#include "base/order_statistics.hpp"

namespace tomoprep::app {
namespace {

constexpr int kWidth = 1600;
constexpr int kTallest = 1000;
constexpr int kGap = 8;
constexpr int kTitleHeight = 34;
constexpr int kLabelHeight = 24;
constexpr double kBackground = 24;

int cell_width(int columns) { return ((kWidth - kGap) / columns) - kGap; }

void write(cv::Mat& canvas, const std::string& text, int x, int baseline, double scale) {
  cv::putText(canvas, text, {x, baseline}, cv::FONT_HERSHEY_SIMPLEX, scale, 235, 1, cv::LINE_AA);
}

std::pair<double, double> window_of(const std::vector<FloatFrame>& pictures) {
  std::vector<float> values;
  for (const FloatFrame& picture : pictures)
    values.insert(values.end(), picture.pixels.begin(), picture.pixels.end());
  constexpr double kExtremes = 0.002;
  const double low = quantile(values, kExtremes);
  const double high = quantile(values, 1 - kExtremes);
  if (low < high) return {low, high};
  const auto [least, most] = std::ranges::minmax(values);
  return {least, most};
}

}  // namespace

void ContactSheet::begin_panel(std::string title) { panels_.push_back({std::move(title), {}, {}}); }

void ContactSheet::add(FloatFrame picture, std::string label) {
  for (float& value : picture.pixels) value = std::isfinite(value) ? value : 0;
  const double scale = std::min(static_cast<double>(cell_width(columns_)) / picture.size.width,
                                static_cast<double>(kTallest) / picture.size.height);
  // A frame of a few rows is stretched, so that there is something to see.
  const auto scaled = [&](int side) { return std::max(16, static_cast<int>(side * scale)); };
  FloatFrame small({scaled(picture.size.width), scaled(picture.size.height)});
  cv::Mat target = as_mat(small);
  cv::resize(as_mat(picture), target, target.size(), 0, 0,
             scale < 1 ? cv::INTER_AREA : cv::INTER_NEAREST);
  for (float& value : small.pixels) value = std::isfinite(value) ? value : 0;
  panels_.back().pictures.push_back(std::move(small));
  panels_.back().labels.push_back(std::move(label));
}

Raster<std::uint8_t> ContactSheet::draw() const {
  cv::Mat sheet;
  for (const Panel& panel : panels_) {
    const Size size = panel.pictures.front().size;
    const int count = static_cast<int>(panel.pictures.size());
    const int row_height = size.height + kLabelHeight;
    cv::Mat canvas(kTitleHeight + ((count + columns_ - 1) / columns_ * row_height), kWidth, CV_8U,
                   kBackground);
    const auto [low, high] = window_ ? *window_ : window_of(panel.pictures);
    write(canvas, fmt::format("{}   black {:.4g}, white {:.4g}", panel.title, low, high), kGap,
          kTitleHeight - 10, 0.6);
    const double gain = high > low ? 255 / (high - low) : 0;
    for (int i = 0; i < count; ++i) {
      const int x = kGap + (i % columns_ * (cell_width(columns_) + kGap));
      const int y = kTitleHeight + (i / columns_ * row_height);
      as_mat(panel.pictures[i])
          .convertTo(canvas({x, y, size.width, size.height}), CV_8U, gain,
                     high > low ? -low * gain : 128);
      write(canvas, panel.labels[i], x, y + size.height + kLabelHeight - 8, 0.45);
    }
    sheet.push_back(canvas);
  }
  Raster<std::uint8_t> picture({sheet.cols, sheet.rows});
  sheet.copyTo(as_mat(picture));
  return picture;
}

}  // namespace tomoprep::app
