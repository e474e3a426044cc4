#pragma once

#include <string>
#include <vector>

#include "io/formats/dicom/instance.hpp"

namespace tomoprep::dicom {

/// A sweep's angles as docs/geometry.md defines them: from the detector's normal, and positive
/// towards growing index.
struct Angles {
  std::vector<double> source;    ///< The source's angles. Empty if the headers give none.
  std::vector<double> detector;  ///< The detector's angles. Empty unless it tilts.
  double zero = 0;               ///< The gantry's angle that has been subtracted.
  bool is_circular = false;
  bool sign_is_assumed = false;
  std::string axis;  ///< The sweep axis, if the attribute that gives the angles implies one.
  std::vector<std::string> remarks;  ///< Notes on what was subtracted or guessed.
};

/// Derives a sweep's angles from its views' headers. `growing` is the patient's direction of
/// growing index along the sweep axis, such as "FR".
Angles find_angles(const std::vector<const View*>& views, const std::string& growing,
                   const Gaps& gaps);

/// The index of each sweep's first view. A new sweep starts where the angles cover a range again.
std::vector<std::size_t> sweep_starts(const std::vector<const View*>& views);

/// The indices of the views that repeat an earlier view's angle.
std::vector<std::size_t> repeated_views(const std::vector<double>& angles);

}  // namespace tomoprep::dicom
