#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <vector>

namespace tomoprep {

/// x is the column index and y the row index.
enum class Axis : std::uint8_t { x, y };

constexpr Axis other(Axis axis) { return axis == Axis::x ? Axis::y : Axis::x; }
constexpr std::size_t index(Axis axis) { return static_cast<std::size_t>(axis); }

/// The longest side of a frame. It keeps a pixel's index within an int.
inline constexpr int kMaxSide = 32768;
inline constexpr int kMaxViews = 1'000'000;

struct Size {
  int width = 0;
  int height = 0;

  [[nodiscard]] constexpr std::size_t pixels() const {
    return static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
  }
  /// The length of a line that runs along `axis`.
  [[nodiscard]] constexpr int along(Axis axis) const { return axis == Axis::x ? width : height; }
  /// The number of lines that run along `axis`.
  [[nodiscard]] constexpr int across(Axis axis) const { return along(other(axis)); }
  [[nodiscard]] constexpr bool contains(int x, int y) const {
    return x >= 0 && x < width && y >= 0 && y < height;
  }
  bool operator==(const Size&) const = default;
};

inline std::ostream& operator<<(std::ostream& out, Size size) {
  return out << size.width << " x " << size.height;
}

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] constexpr Size size() const { return {width, height}; }
  [[nodiscard]] constexpr bool contains(int column, int row) const {
    return size().contains(column - x, row - y);
  }
  bool operator==(const Rect&) const = default;
};

constexpr Rect whole(Size size) { return {0, 0, size.width, size.height}; }

/// An image in host memory, row-major with no padding between rows.
template <class T>
struct Raster {
  Size size;
  std::vector<T> pixels;

  Raster() = default;
  explicit Raster(Size extent, T value = T{}) : size(extent), pixels(extent.pixels(), value) {}

  [[nodiscard]] bool empty() const { return pixels.empty(); }
  T& operator()(int x, int y) { return pixels[(static_cast<std::size_t>(y) * size.width) + x]; }
  const T& operator()(int x, int y) const {
    return pixels[(static_cast<std::size_t>(y) * size.width) + x];
  }
  bool operator==(const Raster&) const = default;
};

using FloatFrame = Raster<float>;
/// An image in which a non-zero value marks a pixel.
using Mask = Raster<std::uint8_t>;

}  // namespace tomoprep
