#pragma once

#include <string>
#include <vector>

#include "io/formats/dicom/instance.hpp"

namespace tomoprep::dicom {

/// A sweep's angles as docs/geometry.md defines them: from the detector's normal, and positive
/// towards growing index.
struct Angles {
  std::vector<double> source;    ///< Empty if the headers give none.
  std::vector<double> detector;  ///< Empty unless it tilts.
  bool is_circular = false;
  bool sign_is_assumed = false;
  std::string axis;                  ///< Where the attribute that gives the angles tells it.
  std::vector<std::string> remarks;  ///< What was subtracted or guessed.
};

/// `growing` is the patient's direction of growing index along the sweep axis, such as "FR".
Angles find_angles(const std::vector<const View*>& views, const std::string& growing,
                   const Gaps& gaps);

/// The first view of each sweep among these: a sweep starts where the angles go over a range again.
std::vector<std::size_t> sweep_starts(const std::vector<const View*>& views);

/// The views whose angle an earlier view has.
std::vector<std::size_t> repeated_views(const std::vector<double>& angles);

}  // namespace tomoprep::dicom
