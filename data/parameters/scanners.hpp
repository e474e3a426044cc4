#pragma once

#include <span>
#include <string>
#include <string_view>

#include "data/frame.hpp"
#include "data/parameters/arguments.hpp"

namespace tomoprep {

/// Nominal figures of a breast tomosynthesis system. They come from public research code, not from
/// a vendor's calibration.
struct Scanner {
  std::string_view name;
  Size size;  ///< The frame size as stored, with the sweep along y.
  double pixel_mm;
  int views;
  double arc_deg;
  double source_to_detector_mm;
  double pivot_height_mm;
  double detector_arc_deg;
  double dicom_pedestal = 0;  ///< The dark level of its DICOM files, or 0 if unknown.
  /// The true chest wall, if its DICOM headers have it wrong.
  std::string_view dicom_chest_wall{};

  /// Adds the scanner's geometry for frames of the size `frames` to `settings`. Values from a file,
  /// a configuration or an option take precedence. Throws UsageError if the sweep axis or the
  /// source's foot is still unknown.
  void apply(Arguments& settings, Size frames) const;
};

std::string scanner_names();

/// Finds a scanner preset by name. Throws UsageError if there is none.
const Scanner& find_scanner(std::string_view name);

}  // namespace tomoprep
