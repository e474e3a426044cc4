#pragma once

#include <algorithm>
#include <numbers>
#include <string>

#include "tests/reference/image.hpp"

namespace reference {

inline Picture crop(const Picture& in, int left, int top, int width, int height) {
  return generate(width, height, [&](int x, int y) { return in.at(left + x, top + y); });
}

inline Picture bin(const Picture& in, int factor) {
  return generate(in.width / factor, in.height / factor, [&](int x, int y) {
    double sum = 0;
    for (int k = 0; k < factor * factor; ++k)
      sum += in.at((x * factor) + (k % factor), (y * factor) + (k / factor));
    return sum / (factor * factor);
  });
}

inline Picture flip(const Picture& in, char axis) {
  return each_line(in, axis,
                   [](const Line& line, int) { return Line(line.rbegin(), line.rend()); });
}

/// In Parker's own notation: beta from the scan's start, alpha within a fan of half-angle delta.
inline double parker(double beta, double alpha, double delta) {
  if (beta < 2 * (delta - alpha)) return std::pow(std::sin(kPi / 4 * beta / (delta - alpha)), 2);
  if (beta <= kPi - (2 * alpha)) return 1;
  return std::pow(std::sin(kPi / 4 * (kPi + (2 * delta) - beta) / (delta + alpha)), 2);
}

struct Scanner {
  std::string trajectory = "arc";
  char sweep_axis = 'x';
  double pitch_x = 1;
  double pitch_y = 1;
  double distance = 1;
  double pivot = 0;
  double foot_x = 0;
  double foot_y = 0;
};

/// The weight in a full turn of pixel `i` of `n`, with the central ray at `foot`.
inline double offset_weight(int i, int n, double foot) {
  if (foot > (n - 1) / 2.0) {
    i = n - 1 - i;
    foot = n - 1 - foot;
  }
  const double once = n - 1 - (2 * foot);
  if (once < 1) return 0.5;
  const double width = std::min(foot, std::max(once, foot / 4));
  const auto rise = [&](double from_edge) {
    return std::pow(std::sin(std::numbers::pi / 2 * std::clamp(from_edge / width, 0.0, 1.0)), 2) /
           2;
  };
  return i <= foot ? rise(i) : 1 - rise((2 * foot) - i);
}

/// The angles are in degrees.
inline Picture cosine_weight(const Picture& in, const Scanner& scanner, double angle,
                             double tilt = 0, bool from_normal = false) {
  const double theta = angle * std::numbers::pi / 180;
  const double phi = tilt * std::numbers::pi / 180;
  const double r = scanner.distance - scanner.pivot;
  double us = scanner.trajectory == "linear" ? r * std::tan(theta) : 0;
  double zs = scanner.distance;
  double psi = 0;
  if (scanner.trajectory == "arc") {
    const double u = r * std::sin(theta);
    const double z = scanner.pivot + (r * std::cos(theta));
    us = (u * std::cos(phi)) - (z * std::sin(phi));
    zs = (u * std::sin(phi)) + (z * std::cos(phi));
    psi = from_normal ? 0 : theta - phi;
  }
  return like(in, [&](int x, int y) {
    double u = (x - scanner.foot_x) * scanner.pitch_x;
    double v = (y - scanner.foot_y) * scanner.pitch_y;
    if (scanner.sweep_axis == 'y') std::swap(u, v);
    return in.at(x, y) * ((zs * std::cos(psi)) - ((u - us) * std::sin(psi))) /
           std::hypot(u - us, v, zs);
  });
}

}  // namespace reference
