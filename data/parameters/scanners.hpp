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
  Size size;  ///< As stored, with the sweep along y.
  double pixel_mm;
  int views;
  double arc_deg;
  double source_to_detector_mm;
  double pivot_height_mm;
  double detector_arc_deg;
  double dicom_pedestal = 0;            ///< The dark level of its DICOM files, where that is known.
  std::string_view dicom_chest_wall{};  ///< Where the headers of those files have it wrong.

  /// Adds the scanner's geometry for frames of `frames` to `settings`, under all that they hold.
  /// Throws UsageError where they lack what the scanner cannot tell.
  void apply(Arguments& settings, Size frames) const;
};

std::string scanner_names();

/// Throws UsageError for an unknown name.
const Scanner& find_scanner(std::string_view name);

}  // namespace tomoprep
