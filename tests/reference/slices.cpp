#include "tests/reference/slices.hpp"

#include <algorithm>
#include <array>

namespace reference {

Shadow shadow_of(const Scanner& scanner, double angle, double tilt, int x, int y, double height) {
  const double theta = angle * std::numbers::pi / 180;
  const double radius = scanner.distance - scanner.pivot;
  double u = (x - scanner.foot_x) * scanner.pitch_x;
  double v = (y - scanner.foot_y) * scanner.pitch_y;
  if (scanner.sweep_axis == 'y') std::swap(u, v);
  const auto turned = [](double along, double up, double by) {
    return std::array{(along * std::cos(by)) - (up * std::sin(by)),
                      (along * std::sin(by)) + (up * std::cos(by))};
  };
  std::array voxel = {u, height};
  std::array source = {radius * std::tan(theta), scanner.distance};
  if (scanner.trajectory == "circular") {
    voxel = turned(u, height, theta);
    voxel[1] += scanner.pivot;
    source[0] = 0;
  } else if (scanner.trajectory == "arc") {
    const double phi = tilt * std::numbers::pi / 180;
    voxel = turned(u, height, phi);
    source = turned(radius * std::sin(theta), scanner.pivot + (radius * std::cos(theta)), phi);
  }
  const double magnification = source[1] / (source[1] - voxel[1]);
  u = source[0] + ((voxel[0] - source[0]) * magnification);
  v *= magnification;
  if (scanner.sweep_axis == 'y') std::swap(u, v);
  return {scanner.foot_x + (u / scanner.pitch_x), scanner.foot_y + (v / scanner.pitch_y), source[1],
          voxel[1]};
}

double bilinear(const Picture& view, double x, double y) {
  x = std::clamp<double>(x, 0, view.width - 1);
  y = std::clamp<double>(y, 0, view.height - 1);
  double sum = 0;
  for (int row = static_cast<int>(y); row < std::min<double>(y + 1, view.height); ++row) {
    for (int column = static_cast<int>(x); column < std::min<double>(x + 1, view.width); ++column)
      sum += (1 - std::abs(x - column)) * (1 - std::abs(y - row)) * view.at(column, row);
  }
  return sum;
}

double path_of(const Scanner& scanner, const Line& angles, std::size_t view) {
  const auto place = [&](std::size_t at) {
    const double theta = angles[at] * std::numbers::pi / 180;
    return (scanner.distance - scanner.pivot) *
           (scanner.trajectory == "linear" ? std::tan(theta) : theta);
  };
  const std::size_t before = std::max<std::size_t>(view, 1) - 1;
  const std::size_t after = std::min(view + 1, angles.size() - 1);
  return std::abs(place(after) - place(before)) / static_cast<double>(after - before);
}

Picture slice(const std::vector<Picture>& views, const Scanner& scanner, const Line& angles,
              const Line& tilts, double height, bool is_filtered) {
  const Picture& shape = views.front();
  const auto fade = [](double place, int length, double pitch) {
    return std::clamp(std::min(place + 0.5, length - 0.5 - place) * pitch / 2, 0.0, 1.0);
  };
  return like(shape, [&](int x, int y) {
    double sum = 0;
    double all = 0;
    double seen = 0;
    for (std::size_t view = 0; view < views.size(); ++view) {
      const double path = is_filtered ? path_of(scanner, angles, view) : 1;
      all += path;
      if (views[view].values.empty()) continue;
      const Shadow at =
          shadow_of(scanner, angles[view], tilts.empty() ? 0 : tilts[view], x, y, height);
      const double share = path * fade(at.x, shape.width, scanner.pitch_x) *
                           fade(at.y, shape.height, scanner.pitch_y);
      const double weight = is_filtered
                                ? at.source_height / std::pow(at.source_height - at.voxel_height, 2)
                                : 1.0 / static_cast<double>(views.size());
      seen += share;
      sum += share * weight * bilinear(views[view], at.x, at.y);
    }
    return seen > 0 ? sum * all / seen : 0;
  });
}

}  // namespace reference
