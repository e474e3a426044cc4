#include "runs/batch/condition.hpp"

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <opencv2/imgproc.hpp>

#include "analysis/opencv.hpp"
#include "base/order_statistics.hpp"
#include "io/formats/png.hpp"

namespace tomoprep {

Json condition_in(const Json& report) {
  const Json& views = report.at("views");
  std::vector<float> means;
  Json flags = Json::object();
  for (std::size_t index = 0; index < views.size(); ++index) {
    if (views[index].contains("mean")) means.push_back(views[index].at("mean"));
    for (const Json& flag : views[index].value("flags", Json::array()))
      flags[flag.get<std::string>()].push_back(index);
  }
  // The first release listed no views unless they had angles.
  return {{"views", views.empty() ? report.at("output").at("frames") : Json(views.size())},
          {"level", means.empty() ? Json() : Json(quantile(means, 0.5))},
          {"flags", flags}};
}

std::string encoded_picture(const RunSummary& summary) {
  const FloatFrame& picture = summary.picture;
  if (picture.empty()) return {};
  constexpr double kSide = 96;
  const double scale = kSide / std::max(picture.size.width, picture.size.height);
  const auto scaled = [&](int side) { return std::max(8, static_cast<int>(side * scale)); };
  FloatFrame small({scaled(picture.size.width), scaled(picture.size.height)});
  cv::Mat values = as_mat(small);
  cv::resize(as_mat(picture), values, values.size(), 0, 0, cv::INTER_AREA);
  cv::patchNaNs(values);
  const double low = quantile(small.pixels, 0.01);
  const double high = quantile(small.pixels, 0.99);
  const double gain = high > low ? 255 / (high - low) : 0;
  Raster<std::uint8_t> grey(small.size);  // NOLINT(misc-const-correctness): OpenCV writes it.
  values.convertTo(as_mat(grey), CV_8U, gain, high > low ? -low * gain : 128);

  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  const std::string png = encode_png(grey);
  return std::string(Base64(png.data()), Base64(png.data() + png.size())) +
         std::string((3 - (png.size() % 3)) % 3, '=');
}

}  // namespace tomoprep
