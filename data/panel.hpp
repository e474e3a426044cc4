#pragma once

// What a flat shows of the detector: which pixels are dead, and where there is no beam.

#include <cstddef>
#include <string>

#include "data/frame.hpp"

namespace tomoprep {

struct Panel {
  FloatFrame response;  ///< Flat minus dark. 0 where a pixel is dead or outside.
  Mask bad;             ///< Pixels that are dead, or that the user marked.
  /// Pixels in a wide area with no response, as behind a collimator. Empty if there are none.
  Mask outside{};
  std::size_t dead = 0;
  std::size_t outside_pixels = 0;
  float bright = 0;      ///< The response in the brighter part of the beam.
  float lit_median = 0;  ///< The median response where there is a beam.

  /// The response under which the flat counts as unlit.
  [[nodiscard]] float unlit_level() const { return 0.05F * bright; }
};

/// Finds the response, the dead pixels and the area outside the beam from a flat and a dark.
/// `noise` is the read noise's standard deviation in flat minus dark, or 0 to estimate it from the
/// pixels that read under the dark. `dark` may be empty. Throws DataError, which calls the flat
/// `what`, if it has no lit part or is darker than the dark.
Panel find_panel(FloatFrame flat, const FloatFrame& dark, double noise, const std::string& what);

/// Sets saturated pixels to NaN where their neighbourhood is not saturated, so that they stay dead
/// through any later change of the flat's values. Returns the fraction of the pixels that lie in
/// wider saturated areas. A histogram spike at the greatest value of a noisy flat is saturation
/// too.
double void_saturated_pixels(FloatFrame& flat, double saturation);

/// A warning about a mean frame that is constant, or whose fraction `saturated` of saturated pixels
/// is over 1%. Empty otherwise.
std::string calibration_warning(const FloatFrame& mean, double saturated);

}  // namespace tomoprep
