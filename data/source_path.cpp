#include "data/source_path.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/least_squares.hpp"

namespace tomoprep {
namespace {

/// The coordinates along a line and above it.
Point2 beside(const Line2& line, Point2 point) {
  const double u = point[0] - line.point[0];
  const double z = point[1] - line.point[1];
  return {(u * std::cos(line.angle)) + (z * std::sin(line.angle)),
          (z * std::cos(line.angle)) - (u * std::sin(line.angle))};
}

double squared_misses(const SourcePath& path, std::span<const Point2> points) {
  double sum = 0;
  for (const Point2 point : points) {
    const double from_centre = std::hypot(point[0] - path.centre[0], point[1] - path.centre[1]);
    sum += std::pow(path.is_circle() ? from_centre - path.radius : beside(path.line, point)[1], 2);
  }
  return sum;
}

/// Fits k (t^2 + n^2) + a t + b n + c = 0, with t along the best line and n above it. Setting b to
/// 1 suits a short arc, whose radius the other choice would shrink; setting k to 1 suits a long
/// one.
SourcePath fit_circle(const Line2& line, std::span<const Point2> points, bool is_short) {
  std::vector<std::vector<double>> columns(3);
  std::vector<double> target;
  for (const Point2 point : points) {
    const auto [t, n] = beside(line, point);
    const double square = (t * t) + (n * n);
    columns[0].push_back(is_short ? square : n);
    columns[1].push_back(t);
    columns[2].push_back(1);
    target.push_back(is_short ? -n : -square);
  }
  const std::vector<double> x = least_squares(columns, target);
  const double k = is_short ? x[0] : 1;
  const double t = -x[1] / (2 * k);
  const double n = -(is_short ? 1 : x[0]) / (2 * k);
  return {line,
          {line.point[0] + (t * std::cos(line.angle)) - (n * std::sin(line.angle)),
           line.point[1] + (t * std::sin(line.angle)) + (n * std::cos(line.angle))},
          std::sqrt((t * t) + (n * n) - (x[2] / k))};
}

}  // namespace

Line2 best_line(std::span<const Point2> points) {
  Point2 mean{};
  for (const Point2 point : points) mean = {mean[0] + point[0], mean[1] + point[1]};
  for (double& part : mean) part /= static_cast<double>(points.size());
  double difference = 0;
  double product = 0;
  for (const Point2 point : points) {
    const auto [x, y] = beside({mean, 0}, point);
    difference += (x * x) - (y * y);
    product += x * y;
  }
  return {mean, std::atan2(2 * product, difference) / 2};
}

double SourcePath::normal_angle(Point2 source, double near) const {
  if (!is_circle()) return -line.angle;
  const double angle = std::atan2(source[0] - centre[0], source[1] - centre[1]);
  return near + std::remainder(angle - near, 2 * std::numbers::pi);
}

double SourcePath::place(Point2 source, double normal_angle) const {
  return is_circle() ? radius * normal_angle : beside(line, source)[0];
}

SourcePath fit_source_path(std::span<const Point2> sources) {
  const SourcePath straight{best_line(sources)};
  if (sources.size() < 3) return straight;
  const double off_line = squared_misses(straight, sources);
  double highest = sources[0][1];
  for (const Point2 source : sources) highest = std::max(highest, source[1]);

  SourcePath best = straight;
  double least = off_line;
  for (const bool is_short : {true, false}) {
    const SourcePath circle = fit_circle(straight.line, sources, is_short);
    const double off = squared_misses(circle, sources);
    // A full turn leaves the short fit a radius so large that rounding hides its misses.
    constexpr double kLargestRadiusMm = 1e7;
    if (!circle.is_circle() || circle.radius > kLargestRadiusMm || !(off < least) ||
        !(circle.centre[1] < highest))
      continue;
    best = circle;
    least = off;
  }
  // The bend must stand three deviations clear of the scatter, and over a micrometre.
  const double variance = least / static_cast<double>(std::max<std::size_t>(sources.size() - 3, 1));
  return off_line - least > (9 * variance) + 1e-6 ? best : straight;
}

}  // namespace tomoprep
