#pragma once

// Places a volume in the patient, from the view and the orientation of its projections.

#include <array>
#include <string>
#include <string_view>

#include "base/vector3.hpp"

namespace tomoprep::dicom {

/// One of the views of mammography, in DICOM's context group 4014.
struct BreastView {
  std::string_view position;  ///< As View Position has it.
  std::string_view code;      ///< SNOMED CT's.
  std::string_view old_code;  ///< SNOMED RT's, which older systems write.
  std::string_view meaning;
  int from_head;    ///< 1 if the source is on the head's side, -1 on the feet's, and else 0.
  int from_medial;  ///< 1 if the source is on the medial side, -1 on the lateral, and else 0.
};

/// The view with this code, or else with this position. Null if neither is known.
const BreastView* find_breast_view(std::string_view code, std::string_view position);

/// How the projections lie in the patient.
struct Positioning {
  std::array<std::string, 2> orientation;  ///< The letters of growing x and y.
  std::string laterality;
  const BreastView* view = nullptr;
  double gantry_deg = 0;  ///< How far the detector's normal is from the vertical, or 0 if unknown.
};

/// The directions of growing x, y and height, in the patient's axes: left, back and head. Throws
/// DataError if the positioning leaves one open. With no view, the source is taken to be above.
std::array<Vector3, 3> patient_axes(const Positioning& positioning);

/// The view that has its source in this direction.
const BreastView& view_from(Vector3 source, std::string_view laterality);

}  // namespace tomoprep::dicom
