#pragma once

#include <cstdint>

#include "analysis/pixel_average.hpp"

namespace tomoprep::calibrate {

/// The bits of a defect map.
inline constexpr std::uint8_t kDead = 1;  ///< The pixel's gain is far off, or zero.
inline constexpr std::uint8_t kHot = 2;   ///< The pixel's dark level is far off.
inline constexpr std::uint8_t kNoisy = 4;

/// Makes a defect map by comparing each pixel with the median of its neighbourhood. The heel effect
/// or a read-out chip's gain is therefore no defect, while lines and clusters of up to 15 pixels
/// across are. `flat` may be null.
Mask find_defects(const Average& dark, const Average* flat);

struct DefectSummary {
  std::size_t pixels = 0;
  std::size_t dead = 0;  ///< Each pixel counts once: as dead, else hot, else noisy.
  std::size_t hot = 0;
  std::size_t noisy = 0;
  std::size_t lines = 0;     ///< Rows and columns that are at least a quarter bad.
  std::size_t clusters = 0;  ///< Groups of touching bad pixels outside those lines.
};

DefectSummary summarize(const Mask& defects);

}  // namespace tomoprep::calibrate
