#include "io/formats/dicom/views.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>

namespace tomoprep::dicom {
namespace {

/// Where a frame's attributes are: in its own functional groups, the shared ones, or at the top.
struct Places {
  Attributes own;
  Attributes shared;
  Attributes top;

  [[nodiscard]] Attributes with(const DcmTagKey& group, const DcmTagKey& tag) const {
    for (const Attributes place : {own.inner(group), shared.inner(group)}) {
      if (!place.text(tag).empty()) return place;
    }
    return top;
  }
  [[nodiscard]] Number number(const DcmTagKey& group, const DcmTagKey& tag,
                              int position = 0) const {
    return with(group, tag).number(tag, position);
  }
  /// An attribute's value if it is positive. Many writers put zero for "unknown".
  [[nodiscard]] Number positive(const DcmTagKey& group, const DcmTagKey& tag,
                                int position = 0) const {
    const Number value = number(group, tag, position);
    return value > 1e-30 ? value : std::nullopt;
  }
  [[nodiscard]] std::string text(const DcmTagKey& group, const DcmTagKey& tag,
                                 int position = 0) const {
    return with(group, tag).text(tag, position);
  }
};

Number read_mas(Places places, int frames) {
  if (frames > 1) places.top = {nullptr};  // The top-level exposure is the whole sweep's.
  const DcmTagKey dose = DCM_XRayAcquisitionDoseSequence;
  if (const Number mas = places.positive(dose, DCM_ExposureInmAs)) return mas;
  if (const Number micro = places.positive(dose, DCM_ExposureInuAs)) return *micro / 1000;
  return places.positive(dose, DCM_Exposure);
}

/// Takes the pitch from Detector Element Spacing if the field of view confirms that and not Imager
/// Pixel Spacing, which some systems give at the breast support.
void prefer_elements(const Places& places, View& view) {
  std::array<double, 2> pitch{};
  bool fits_elements = true;
  bool fits_imager = view.pitch.has_value();
  for (const int position : {0, 1}) {
    const auto either = [&](const DcmTagKey& group, const DcmTagKey& tag) {
      const Number own = places.positive(group, tag, position);
      return own ? own : places.positive(group, tag);
    };
    const Number spacing = either(DCM_FieldOfViewSequence, DCM_DetectorElementSpacing);
    Number field =
        places.positive(DCM_FieldOfViewSequence, DCM_FieldOfViewDimensionsInFloat, position);
    if (!field)
      field = places.positive(DCM_FieldOfViewSequence, DCM_FieldOfViewDimensions, position);
    const Number pixels = places.top.number(position == 0 ? DCM_Rows : DCM_Columns);
    if (!spacing || !field || !pixels) return;
    // The field of view is in whole millimetres, rounded either way.
    const auto fits = [&](double each) { return std::abs((each * *pixels) - *field) < 1; };
    pitch.at(1 - position) =
        *spacing * either(DCM_FieldOfViewSequence, DCM_DetectorBinning).value_or(1);
    fits_elements = fits_elements && fits(pitch.at(1 - position));
    fits_imager = fits_imager && fits(view.pitch.value().at(1 - position));
  }
  if (!fits_elements || fits_imager) return;
  view.pitch_is_of_elements = view.pitch.has_value();
  view.pitch_is_at_detector = true;
  view.pitch = pitch;
}

View read_view(const Places& places, int frames) {
  View view;
  const DcmTagKey positioner = DCM_PositionerPositionSequence;
  view.positioner_angle = places.number(positioner, DCM_PositionerPrimaryAngle);
  const std::string direction = places.text(positioner, DCM_PositionerPrimaryAngleDirection);
  view.counterclockwise = direction == "CC";
  view.has_direction = direction == "CC" || direction == "CW";
  const DcmTagKey isocentre = DCM_IsocenterReferenceSystemSequence;
  view.source_angle = places.number(isocentre, DCM_XRaySourceIsocenterPrimaryAngle);
  view.support_angle = places.number(isocentre, DCM_BreastSupportIsocenterPrimaryAngle);
  view.detector_angle = places.number(isocentre, DCM_DetectorIsocenterPrimaryAngle);
  view.beam_angles = {places.number(DCM_DetectorPositionSequence, DCM_DetectorSecondaryAngle),
                      places.number(DCM_DetectorPositionSequence, DCM_DetectorPrimaryAngle),
                      places.number(positioner, DCM_PositionerSecondaryAngle),
                      places.top.number(DCM_ColumnAngulation)};
  view.mas = read_mas(places, frames);
  view.source_to_detector = places.positive(DCM_XRayGeometrySequence, DCM_DistanceSourceToDetector);
  view.source_to_pivot = places.positive(DCM_XRayGeometrySequence, DCM_DistanceSourceToIsocenter);

  const DcmTagKey properties = DCM_FramePixelDataPropertiesSequence;
  const auto read_pitch = [&](const DcmTagKey& group, const DcmTagKey& tag) {
    // The spacing of the rows, which is along y, comes first.
    if (const Number y = places.positive(group, tag))
      view.pitch = {places.positive(group, tag, 1).value_or(*y), *y};
    return view.pitch.has_value();
  };
  view.pitch_is_at_detector = read_pitch(properties, DCM_ImagerPixelSpacing);
  prefer_elements(places, view);
  if (!view.pitch) read_pitch(DCM_PixelMeasuresSequence, DCM_PixelSpacing);
  view.relationship = places.text(properties, DCM_PixelIntensityRelationship);
  view.falls_with_intensity = places.number(properties, DCM_PixelIntensityRelationshipSign) == -1;
  for (const int axis : {0, 1}) {
    view.orientation.at(axis) =
        places.text(DCM_PatientOrientationInFrameSequence, DCM_PatientOrientation, axis);
  }
  const DcmTagKey transformation = DCM_PixelValueTransformationSequence;
  view.slope = places.number(transformation, DCM_RescaleSlope).value_or(1);
  if (view.slope == 0) view.slope = 1;
  view.intercept = places.number(transformation, DCM_RescaleIntercept).value_or(0);
  return view;
}

}  // namespace

std::vector<View> read_views(const Attributes& top, const std::vector<Attributes>& groups,
                             int frames) {
  const Attributes shared = top.inner(DCM_SharedFunctionalGroupsSequence);
  std::vector<View> views;
  if (groups.empty()) views.assign(frames, read_view({{}, shared, top}, frames));
  views.reserve(groups.size());
  for (const Attributes own : groups) views.push_back(read_view({own, shared, top}, frames));
  return views;
}

}  // namespace tomoprep::dicom
