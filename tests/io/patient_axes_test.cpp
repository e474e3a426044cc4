// Which way a volume's slices ascend in the patient.

#include "io/formats/dicom/patient_axes.hpp"

#include <cmath>

#include "base/error.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {
namespace {

Vector3 towards_source(std::string_view view, const std::string& side, const std::string& down,
                       double gantry_deg) {
  namespace formats = tomoprep::dicom;
  return formats::patient_axes(
      {{"A", down}, side, formats::find_breast_view("", view), gantry_deg})[2];
}

}  // namespace

TEST_CASE("slices ascend towards the source in every view, mirrored or not", "[dicom][slices]") {
  const bool is_mirrored = GENERATE(false, true);
  const auto check = [](Vector3 found, Vector3 expected) {
    CHECK((found - expected).length() < 1e-9);
  };
  const double sine = std::sqrt(0.75);
  // The patient's axes point left, back and to the head. A right breast's medial side is its left.
  check(towards_source("CC", "R", is_mirrored ? "L" : "R", 0), {0, 0, 1});
  check(towards_source("FB", "R", is_mirrored ? "L" : "R", 180), {0, 0, -1});
  check(towards_source("ML", "R", is_mirrored ? "F" : "H", 90), {1, 0, 0});
  check(towards_source("LM", "R", is_mirrored ? "F" : "H", -90), {-1, 0, 0});
  check(towards_source("ML", "L", is_mirrored ? "F" : "H", -90), {-1, 0, 0});
  check(towards_source("MLO", "R", is_mirrored ? "FL" : "HR", 60), {sine, 0, 0.5});
  check(towards_source("LMO", "R", is_mirrored ? "FL" : "HR", -120), {-sine, 0, -0.5});
  CHECK_FAILS(DataError, "on which side", towards_source("ML", "", "F", 90));
}

}  // namespace tomoprep::test
