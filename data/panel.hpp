#pragma once

// What a flat shows of the detector: which pixels are dead, and where there is no beam.

#include <cstddef>
#include <string>

#include "data/frame.hpp"

namespace tomoprep {

struct Panel {
  FloatFrame response;  ///< Flat less dark, and 0 where a pixel is dead or outside.
  Mask bad;             ///< Dead, or marked by the user.
  /// In a wide area with no response, as behind a collimator. Empty where there is none.
  Mask outside{};
  std::size_t dead = 0;
  std::size_t outside_pixels = 0;
  float bright = 0;      ///< The response in the brighter part of the beam.
  float lit_median = 0;  ///< The median response where there is a beam.

  /// Under this response, the flat counts as unlit.
  [[nodiscard]] float unlit_level() const { return 0.05F * bright; }
};

/// `noise` is the read noise's deviation in flat less dark, or 0 to take it from the pixels that
/// read under the dark. `dark` may be empty. Throws DataError, which calls the flat `what`, if no
/// part of it is lit.
Panel find_panel(FloatFrame flat, const FloatFrame& dark, double noise, const std::string& what);

/// Turns the pixels that are saturated, where the flat around them is not, into NaN. They then stay
/// dead through any change of the flat's values. Returns the share of the pixels that is saturated
/// over wider areas. A spike at the greatest value of a noisy flat is saturation too.
double void_saturated_pixels(FloatFrame& flat, double saturation);

/// What is suspect about a mean frame, in words: that the share `saturated` of it is, or that it is
/// constant. Empty if nothing is.
std::string calibration_warning(const FloatFrame& mean, double saturated);

}  // namespace tomoprep
