#include "io/formats/dicom/patient_axes.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/geometry.hpp"

namespace tomoprep::dicom {
namespace {

constexpr std::array kViews = {
    BreastView{"CC", "399162004", "R-10242", "cranio-caudal", 1, 0},
    BreastView{"FB", "399196006", "R-10244", "caudo-cranial", -1, 0},
    BreastView{"MLO", "399368009", "R-10226", "medio-lateral oblique", 1, 1},
    BreastView{"LMO", "399099002", "R-10230", "latero-medial oblique", -1, -1},
    BreastView{"SIO", "399188001", "R-102D0", "superolateral to inferomedial oblique", 1, -1},
    BreastView{"ISO", "441555000", "R-40AAA", "inferomedial to superolateral oblique", -1, 1},
    BreastView{"ML", "399260004", "R-10224", "medio-lateral", 0, 1},
    BreastView{"LM", "399352003", "R-10228", "latero-medial", 0, -1},
    BreastView{"XCCL", "399192008", "R-1024A", "cranio-caudal exaggerated laterally", 1, 0},
    BreastView{"XCCM", "399101009", "R-1024B", "cranio-caudal exaggerated medially", 1, 0}};

/// The sign of the medial direction along the patient's axis that points left. 0 if it is not
/// known.
int medial_sign(std::string_view laterality) {
  return laterality == "R" ? 1 : laterality == "L" ? -1 : 0;
}

/// The direction that letters such as "FR" stand for. Letters give no angle, so a direction between
/// the vertical and the sideways one takes that of the detector from the gantry.
Vector3 direction_of(std::string_view letters, double gantry_deg) {
  Vector3 sum;
  for (const char letter : letters) {
    if (const std::size_t at = std::string_view("LPHRAF").find(letter);
        at != std::string_view::npos)
      sum[at % 3] += at < 3 ? 1 : -1;
  }
  if (sum[0] == 0 || sum[1] != 0 || sum[2] == 0 || std::abs(std::remainder(gantry_deg, 90)) < 1)
    return sum;
  return {sum[0] * std::abs(std::cos(radians(gantry_deg))), 0,
          sum[2] * std::abs(std::sin(radians(gantry_deg)))};
}

}  // namespace

const BreastView* find_breast_view(std::string_view code, std::string_view position) {
  const auto* found = std::ranges::find_if(
      kViews, [&](const BreastView& view) { return view.code == code || view.old_code == code; });
  if (found == kViews.end()) found = std::ranges::find(kViews, position, &BreastView::position);
  return found == kViews.end() ? nullptr : found;
}

std::array<Vector3, 3> patient_axes(const Positioning& positioning) {
  const Vector3 x = direction_of(positioning.orientation[0], positioning.gantry_deg);
  const Vector3 normal = cross(x, direction_of(positioning.orientation[1], positioning.gantry_deg));
  if (normal.length() == 0) throw DataError("has no Patient Orientation");
  // Images are stored mirrored or not, so only the view tells which side the source is on.
  const BreastView& view = positioning.view != nullptr ? *positioning.view : kViews.front();
  double towards_source = normal[2] * view.from_head;
  if (towards_source == 0)
    towards_source = normal[0] * view.from_medial * medial_sign(positioning.laterality);
  if (towards_source == 0)
    throw DataError("has no view and laterality that tell on which side the source was");
  return {x.normalized(), cross(normal, x).normalized(), (towards_source * normal).normalized()};
}

const BreastView& view_from(Vector3 source, std::string_view laterality) {
  const Vector3 medial = medial_sign(laterality) * Vector3::unit(0);
  return *std::ranges::max_element(kViews, {}, [&](const BreastView& view) {
    return ((view.from_head * source[2]) + (view.from_medial * dot(source, medial))) /
           std::hypot(view.from_head, view.from_medial);
  });
}

}  // namespace tomoprep::dicom
