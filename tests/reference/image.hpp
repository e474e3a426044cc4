#pragma once

// The reference: each stage's formula as the manual states it, in float64 and in plain loops. It
// shares no code with the product, and includes none of its headers.

#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

namespace reference {

inline constexpr double kPi = std::numbers::pi;

using Line = std::vector<double>;

struct Picture {
  int width = 0;
  int height = 0;
  Line values;

  double& at(int x, int y) { return values.at((static_cast<std::size_t>(y) * width) + x); }
  [[nodiscard]] double at(int x, int y) const {
    return values.at((static_cast<std::size_t>(y) * width) + x);
  }
  [[nodiscard]] bool holds(int x, int y) const {
    return x >= 0 && y >= 0 && x < width && y < height;
  }
};

/// The image whose pixel (x, y) is `formula(x, y)`.
template <class Formula>
Picture generate(int width, int height, Formula formula) {
  Picture image{width, height, {}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image.values.push_back(formula(x, y));
  }
  return image;
}

template <class Formula>
Picture like(const Picture& shape, Formula formula) {
  return generate(shape.width, shape.height, formula);
}

inline Picture filled(const Picture& shape, double value) {
  return like(shape, [&](int, int) { return value; });
}

inline Picture transpose(const Picture& in) {
  return generate(in.height, in.width, [&](int x, int y) { return in.at(y, x); });
}

/// Line `index` of those that run along `axis`, which is 'x' or 'y'.
inline Line line_of(const Picture& in, char axis, int index) {
  Line line(axis == 'x' ? in.width : in.height);
  for (int i = 0; i < std::ssize(line); ++i)
    line[i] = axis == 'x' ? in.at(i, index) : in.at(index, i);
  return line;
}

/// Replaces each line along `axis` by `change(line, index)`.
template <class Change>
Picture each_line(Picture image, char axis, Change change) {
  for (int index = 0; index < (axis == 'x' ? image.height : image.width); ++index) {
    const Line line = change(line_of(image, axis, index), index);
    for (int i = 0; i < std::ssize(line); ++i)
      (axis == 'x' ? image.at(i, index) : image.at(index, i)) = line[i];
  }
  return image;
}

inline double norm(const Picture& image) {
  double sum = 0;
  for (const double value : image.values) sum += value * value;
  return std::sqrt(sum);
}

inline double distance(const Picture& a, const Picture& b) {
  return norm(like(a, [&](int x, int y) { return a.at(x, y) - b.at(x, y); }));
}

/// Parameters count as rounded to float32.
inline double rounded(double parameter) { return static_cast<float>(parameter); }

}  // namespace reference
