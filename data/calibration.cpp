#include "data/calibration.hpp"

#include <algorithm>

#include "data/text.hpp"

namespace tomoprep {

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
