#include "data/remap.hpp"

namespace tomoprep {
namespace {

template <class T, class Convert>
Raster<T> remapped(const Remap& remap, const Raster<T>& source, Convert convert) {
  if (source.empty()) return {};
  Raster<T> result(remap.size);
  const auto read = [&](int x, int y) { return static_cast<float>(source(x, y)); };
  for (int y = 0; y < remap.size.height; ++y) {
    for (int x = 0; x < remap.size.width; ++x)
      result(x, y) = convert(remap.value(source.size, x, y, read));
  }
  return result;
}

}  // namespace

FloatFrame Remap::operator()(const FloatFrame& map) const {
  return remapped(*this, map, [](float mean) { return mean; });
}

Mask Remap::operator()(const Mask& mask) const {
  return remapped(*this, mask, [](float mean) { return mean > 0; });
}

}  // namespace tomoprep
