#pragma once

#include <array>
#include <cmath>
#include <cstddef>

namespace tomoprep {

struct Vector3 {
  std::array<double, 3> parts{};

  Vector3() = default;
  constexpr Vector3(double x, double y, double z) : parts{x, y, z} {}

  /// The unit vector along the axis with this index.
  static constexpr Vector3 unit(std::size_t axis) {
    return {axis == 0 ? 1.0 : 0.0, axis == 1 ? 1.0 : 0.0, axis == 2 ? 1.0 : 0.0};
  }

  constexpr double& operator[](std::size_t axis) { return parts[axis]; }
  constexpr double operator[](std::size_t axis) const { return parts[axis]; }

  friend constexpr Vector3 operator+(Vector3 a, Vector3 b) {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
  }
  friend constexpr Vector3 operator*(double factor, Vector3 a) {
    return {factor * a[0], factor * a[1], factor * a[2]};
  }
  friend constexpr Vector3 operator-(Vector3 a, Vector3 b) { return a + (-1 * b); }
  friend constexpr double dot(Vector3 a, Vector3 b) {
    return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]);
  }
  friend constexpr Vector3 cross(Vector3 a, Vector3 b) {
    return {(a[1] * b[2]) - (a[2] * b[1]), (a[2] * b[0]) - (a[0] * b[2]),
            (a[0] * b[1]) - (a[1] * b[0])};
  }

  [[nodiscard]] double length() const { return std::sqrt(dot(*this, *this)); }
  [[nodiscard]] Vector3 normalized() const { return (1 / length()) * *this; }
  /// The vector as seen from above: without its third part.
  [[nodiscard]] constexpr Vector3 level() const { return {parts[0], parts[1], 0}; }
};

}  // namespace tomoprep
