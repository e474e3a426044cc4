#pragma once

#include <cstdint>

#include "analysis/pixel_average.hpp"

namespace tomoprep::calibrate {

/// The bits of a defect map.
inline constexpr std::uint8_t kDead = 1;  ///< Its response to the beam is far off, or none.
inline constexpr std::uint8_t kHot = 2;   ///< Its dark level is far off.
inline constexpr std::uint8_t kNoisy = 4;

/// Compares each pixel with the median of its neighbourhood, so that a heel or a read-out chip's
/// gain is no defect, while lines and clusters of up to 15 pixels across are. `flat` may be null.
Mask find_defects(const Average& dark, const Average* flat);

struct DefectSummary {
  std::size_t pixels = 0;
  std::size_t dead = 0;  ///< A pixel counts as the first of these three that it is.
  std::size_t hot = 0;
  std::size_t noisy = 0;
  std::size_t lines = 0;     ///< Rows and columns of which a quarter is bad.
  std::size_t clusters = 0;  ///< Groups of touching pixels off those lines.
};

DefectSummary summarize(const Mask& defects);

}  // namespace tomoprep::calibrate
