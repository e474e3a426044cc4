#include "data/calibration.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <memory>

#include "data/error.hpp"

namespace tomoprep {

void check_map_size(std::string_view what, Size size, Size frames) {
  if (size.pixels() != 0 && size != frames)
    throw DataError("the ", what, " is ", size, " but the frames are ", frames);
}

Frame mean_of(const Pictures& stack) {
  const Size size = stack.size;
  const DType type = stack.type;
  const int frames = stack.frames;
  // A group of frames is read at once, and then added in order, a run that fits the cache at a
  // time.
  constexpr std::size_t kRun = 2048;
  constexpr std::size_t kGroupBytes = 192 << 20;
  const std::size_t pixels = size.pixels();
  const std::size_t bytes = pixels * size_of(type);
  const int group =
      std::min(frames, static_cast<int>(std::clamp<std::size_t>(kGroupBytes / bytes, 1, 16)));
  // NOLINTBEGIN(modernize-avoid-c-arrays): a vector would have one thread clear them first.
  const auto samples = std::make_unique_for_overwrite<std::byte[]>(bytes * group);
  const auto carried = std::make_unique_for_overwrite<double[]>(frames > group ? pixels : 0);
  // NOLINTEND(modernize-avoid-c-arrays)
  Frame mean(size);
  for (int first = 0; first < frames; first += group) {
    const int count = std::min(group, frames - first);
    tbb::parallel_for(0, count,
                      [&](int i) { stack.read(first + i, {&samples[i * bytes], bytes}); });
    tbb::parallel_for(std::size_t{0}, pixels, kRun, [&](std::size_t at) {
      const std::size_t length = std::min(kRun, pixels - at);
      const std::span values = std::span(mean.pixels).subspan(at, length);
      std::array<double, kRun> sums{};
      if (first > 0) std::copy_n(&carried[at], length, sums.begin());
      for (int i = 0; i < count; ++i) {
        to_float(type, &samples[(i * bytes) + (at * size_of(type))], values);
        for (std::size_t k = 0; k < length; ++k) sums[k] += values[k];
      }
      if (first + count < frames) {
        std::copy_n(sums.begin(), length, &carried[at]);
      } else {
        for (std::size_t k = 0; k < length; ++k) values[k] = static_cast<float>(sums[k] / frames);
      }
    });
  }
  return mean;
}

std::string doubt_about(const Frame& mean, double saturation) {
  const std::vector<float>& pixels = mean.pixels;
  const auto saturated =
      std::ranges::count_if(pixels, [&](float value) { return value >= saturation; });
  // A few stuck pixels are defects, and no reason to doubt the exposure.
  if (saturated * 20 > std::ssize(pixels)) {
    return concat(
        100 * saturated / std::ssize(pixels),
        "% of its pixels are saturated, so the gain there is wrong; take it at a lower exposure");
  }
  if (pixels.size() > 1 &&
      std::ranges::adjacent_find(pixels, std::not_equal_to()) == pixels.end()) {
    return "it is constant, and so shows none of the detector's pattern";
  }
  return {};
}

}  // namespace tomoprep
