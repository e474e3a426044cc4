#include "io/formats/dicom/writer.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcuid.h>

#include <cmath>
#include <numeric>

#include "io/formats/dicom/item.hpp"
#include "io/formats/dicom/library.hpp"

namespace tomoprep::dicom {
namespace {

constexpr std::string_view kUser = "a DICOM phantom";
/// The date and time are fixed, so that the same options give the same files.
constexpr const char* kDate = "20000101";
constexpr const char* kTime = "120000";
constexpr const char* kImageType = R"(ORIGINAL\PRIMARY\TOMOSYNTHESIS\NONE)";
/// The breast support's height above the detector, in mm.
constexpr double kSupportHeight = 20;

class Header {
 public:
  Header(const Acquisition& acquisition, DcmItem& data)
      : scan_(acquisition), geometry_(acquisition.geometry), top_{data} {}

  void write_one(int view) const {
    write_common(UID_DigitalMammographyXRayImageStorageForProcessing, view + 1);
    top_.put({{DCM_ImageType, R"(ORIGINAL\PRIMARY\)"},
              {DCM_ImageLaterality, laterality()},
              {DCM_OrganExposed, "BREAST"},
              {DCM_ExposureInuAs, concat(std::lround(scan_.mas[view] * 1000))},
              {DCM_Exposure, concat(std::max(1L, std::lround(scan_.mas[view])))}});
    write_anatomy(top_);
    write_identity_scale(top_);
    write_properties(top_);
    write_positioner(top_, view);
    // The Digital Mammography object does not define these attributes, so they are extensions.
    write_distances(top_);
    if (geometry_.trajectory == Trajectory::linear) top_.put({{DCM_PositionerMotion, motion()}});
    if (detector_turns())
      top_.put({{DCM_DetectorIsocenterPrimaryAngle, decimals(detector_angle(view))}});
  }

  void write_all() const {
    const int views = static_cast<int>(scan_.mas.size());
    write_common(UID_BreastProjectionXRayImageStorageForProcessing, 1);
    top_.put({{DCM_ImageType, kImageType},
              {DCM_NumberOfFrames, concat(views)},
              {DCM_FrameOfReferenceUID, uid("frame of reference")},
              {DCM_PositionReferenceIndicator, ""},
              {DCM_PositionerMotion, motion()},
              {DCM_TypeOfDetectorMotion, detector_turns() ? "ROTATION_STEP" : "STATIONARY"},
              {DCM_ContentQualification, "RESEARCH"},
              {DCM_AcquisitionDateTime, concat(kDate, kTime)},
              {DCM_AcquisitionDuration, decimals(views * 0.1)},
              {DCM_KVP, "28"},
              {DCM_ExposureInmAs, decimals(std::reduce(scan_.mas.begin(), scan_.mas.end()))},
              {DCM_FocalSpots, "0.3"},
              {DCM_AnodeTargetMaterial, "TUNGSTEN"},
              {DCM_BodyPartThickness, "50"},
              {DCM_CompressionForce, "100"},
              {DCM_PaddleDescription, "Simulated"},
              {DCM_ExposureControlMode, "MANUAL"},
              {DCM_ExposureControlModeDescription, "Simulated"},
              {DCM_OrganDose, "0"},
              {DCM_EntranceDoseInmGy, "0"}});
    static_cast<void>(
        top_.add_code(DCM_PatientOrientationCodeSequence, "C86043", "erect", "NCIt")
            .add_code(DCM_PatientOrientationModifierCodeSequence, "10904000", "standing"));
    write_shared(top_.add(DCM_SharedFunctionalGroupsSequence));
    for (int view = 0; view < views; ++view)
      write_frame(top_.add(DCM_PerFrameFunctionalGroupsSequence), view);
  }

 private:
  [[nodiscard]] std::string uid(const std::string& what) const {
    return make_uid(scan_.identity + what);
  }
  [[nodiscard]] std::size_t across() const { return index(other(geometry_.sweep_axis)); }
  /// Whether the phantom is a left breast, which has its chest wall at index 0. Along the sweep,
  /// its index grows towards the patient's right.
  [[nodiscard]] bool is_left() const { return geometry_.foot_px.at(across()) == 0; }
  [[nodiscard]] const char* laterality() const { return is_left() ? "L" : "R"; }
  [[nodiscard]] double rightwards(double along) const { return is_left() ? along : -along; }
  [[nodiscard]] double pitch(Axis axis) const { return geometry_.pitch(axis, kUser); }
  [[nodiscard]] const char* motion() const {
    return geometry_.trajectory == Trajectory::linear ? "TRANSLATION_STEP" : "ROTATION_STEP";
  }
  [[nodiscard]] bool is_circular() const { return geometry_.trajectory == Trajectory::circular; }
  [[nodiscard]] bool detector_turns() const {
    return is_circular() || !geometry_.detector_angles_deg.empty();
  }
  [[nodiscard]] double detector_angle(int view) const {
    if (!detector_turns()) return 0;
    return rightwards(geometry_.detector_turn_deg(view));
  }

  void write_common(const std::string& sop_class, int instance) const {
    std::string orientation = is_left() ? R"(A\R)" : R"(P\L)";
    if (geometry_.sweep_axis == Axis::x) std::swap(orientation.front(), orientation.back());
    top_.put({{DCM_SOPClassUID, sop_class},
              {DCM_SOPInstanceUID, uid(concat(sop_class, ' ', instance))},
              {DCM_StudyInstanceUID, uid("study")},
              {DCM_SeriesInstanceUID, uid(sop_class)},
              {DCM_PatientName, "Phantom^Simulated"},
              {DCM_PatientID, "PHANTOM"},
              {DCM_PatientBirthDate, ""},
              {DCM_PatientSex, ""},
              {DCM_StudyDate, kDate},
              {DCM_StudyTime, kTime},
              {DCM_ContentDate, kDate},
              {DCM_ContentTime, kTime},
              {DCM_ReferringPhysicianName, ""},
              {DCM_StudyID, "1"},
              {DCM_AccessionNumber, ""},
              {DCM_Modality, "MG"},
              {DCM_SeriesNumber, "1"},
              {DCM_InstanceNumber, concat(instance)},
              {DCM_PresentationIntentType, "FOR PROCESSING"},
              {DCM_Manufacturer, "tomoprep"},
              {DCM_ManufacturerModelName, "phantom"},
              {DCM_DeviceSerialNumber, "0"},
              {DCM_SoftwareVersions, TOMOPREP_VERSION},
              {DCM_PatientOrientation, orientation},
              {DCM_PositionerType, "MAMMOGRAPHIC"},
              {DCM_DetectorType, "DIRECT"},
              {DCM_BreastImplantPresent, "NO"},
              {DCM_BurnedInAnnotation, "NO"},
              {DCM_LossyImageCompression, "00"},
              {DCM_PhotometricInterpretation, "MONOCHROME1"},
              {DCM_PresentationLUTShape, "INVERSE"},
              {DCM_SamplesPerPixel, "1"},
              {DCM_Rows, concat(scan_.size.height)},
              {DCM_Columns, concat(scan_.size.width)},
              {DCM_BitsAllocated, "16"},
              {DCM_BitsStored, "16"},
              {DCM_HighBit, "15"},
              {DCM_PixelRepresentation, "0"}});
    top_.item.insertEmptyElement(DCM_AcquisitionContextSequence);
    top_.add_code(DCM_ViewCodeSequence, "399162004", "cranio-caudal")
        .item.insertEmptyElement(DCM_ViewModifierCodeSequence);
  }

  static void write_anatomy(const Item& item) {
    static_cast<void>(item.add_code(DCM_AnatomicRegionSequence, "76752008", "Breast"));
  }

  static void write_identity_scale(const Item& item) {
    item.put({{DCM_RescaleIntercept, "0"}, {DCM_RescaleSlope, "1"}, {DCM_RescaleType, "US"}});
  }

  void write_properties(const Item& item) const {
    item.put({{DCM_ImagerPixelSpacing, decimals(pitch(Axis::y), pitch(Axis::x))},
              {DCM_PixelIntensityRelationship, "LIN"},
              {DCM_PixelIntensityRelationshipSign, "1"}});
  }

  void write_positioner(const Item& item, int view) const {
    item.put({{DCM_PositionerPrimaryAngle, decimals(rightwards(geometry_.angles_deg[view]))},
              {DCM_PositionerPrimaryAngleDirection, "CW"}});
  }

  void write_distances(const Item& item) const {
    const double distance = geometry_.distance(kUser);
    item.put({{DCM_DistanceSourceToDetector, decimals(distance)},
              {DCM_DistanceSourceToPatient, decimals(distance - kSupportHeight)},
              {DCM_DistanceSourceToIsocenter, decimals(distance - geometry_.pivot_height_mm)},
              {DCM_EstimatedRadiographicMagnificationFactor,
               decimals(distance / (distance - kSupportHeight))}});
  }

  void write_shared(const Item& groups) const {
    const Size size = scan_.size;
    const Item anatomy = groups.add(DCM_FrameAnatomySequence);
    anatomy.put({{DCM_FrameLaterality, laterality()}});
    write_anatomy(anatomy);
    write_identity_scale(groups.add(DCM_PixelValueTransformationSequence));
    groups.add(DCM_FrameVOILUTSequence)
        .put({{DCM_WindowCenter, "8192"}, {DCM_WindowWidth, "16384"}});
    groups.add(DCM_IrradiationEventIdentificationSequence)
        .put({{DCM_IrradiationEventUID, uid("irradiation")}});
    groups.add(DCM_FieldOfViewSequence)
        .put({{DCM_FieldOfViewShape, "RECTANGLE"},
              {DCM_FieldOfViewDimensionsInFloat,
               decimals(size.height * pitch(Axis::y), size.width * pitch(Axis::x))},
              {DCM_FieldOfViewOrigin, decimals(0, 0)},
              {DCM_FieldOfViewRotation, "0"},
              {DCM_FieldOfViewHorizontalFlip, "NO"}});
    const Item properties = groups.add(DCM_FramePixelDataPropertiesSequence);
    write_properties(properties);
    properties.put({{DCM_FrameType, kImageType},
                    {DCM_GeometricalProperties, "UNIFORM"},
                    {DCM_ImageProcessingApplied, "NONE"}});
    groups.add(DCM_CollimatorShapeSequence)
        .put({{DCM_CollimatorShape, "RECTANGULAR"},
              {DCM_CollimatorLeftVerticalEdge, "0"},
              {DCM_CollimatorRightVerticalEdge, concat(size.width + 1)},
              {DCM_CollimatorUpperHorizontalEdge, "0"},
              {DCM_CollimatorLowerHorizontalEdge, concat(size.height + 1)}});
    write_distances(groups.add(DCM_XRayGeometrySequence));
  }

  void write_frame(const Item& groups, int view) const {
    groups.add(DCM_FrameContentSequence)
        .put({{DCM_FrameAcquisitionNumber, concat((view + 1) % 65536)},
              {DCM_FrameReferenceDateTime, concat(kDate, kTime)},
              {DCM_FrameAcquisitionDateTime, concat(kDate, kTime)},
              {DCM_FrameAcquisitionDuration, "100"}});
    write_positioner(groups.add(DCM_PositionerPositionSequence), view);
    groups.add(DCM_XRayAcquisitionDoseSequence)
        .put({{DCM_ExposureTimeInms, "100"},
              {DCM_ExposureInmAs, decimals(scan_.mas[view])},
              {DCM_OrganDose, "0"},
              {DCM_EntranceDoseInmGy, "0"}});
    write_pose(groups.add(DCM_IsocenterReferenceSystemSequence), view);
  }

  /// Writes a view's isocentre reference system. X is to the patient's right, Y away from the chest
  /// wall and Z up. The detector's reference point is the source's foot.
  void write_pose(const Item& item, int view) const {
    // The X and Y components of the image's x and y directions.
    std::array<std::array<double, 2>, 2> steps{};
    steps.at(across())[1] = steps.at(1 - across())[0] = rightwards(1);
    const auto corner = [&](std::size_t i) {
      return -(geometry_.foot_px[0] * pitch(Axis::x) * steps[0].at(i)) -
             (geometry_.foot_px[1] * pitch(Axis::y) * steps[1].at(i));
    };
    const double height = geometry_.pivot_height_mm;
    const double orbit = is_circular() ? radians(detector_angle(view)) : 0;
    item.put(
        {{DCM_XRaySourceIsocenterPrimaryAngle, decimals(rightwards(geometry_.angles_deg[view]))},
         {DCM_XRaySourceIsocenterSecondaryAngle, "0"},
         {DCM_BreastSupportIsocenterPrimaryAngle, "0"},
         {DCM_BreastSupportIsocenterSecondaryAngle, "0"},
         {DCM_BreastSupportXPositionToIsocenter, "0"},
         {DCM_BreastSupportYPositionToIsocenter, "0"},
         {DCM_BreastSupportZPositionToIsocenter, decimals(kSupportHeight - height)},
         {DCM_DetectorIsocenterPrimaryAngle, decimals(detector_angle(view))},
         {DCM_DetectorIsocenterSecondaryAngle, "0"},
         {DCM_DetectorXPositionToIsocenter, decimals(-height * std::sin(orbit))},
         {DCM_DetectorYPositionToIsocenter, "0"},
         {DCM_DetectorZPositionToIsocenter, decimals(-height * std::cos(orbit))},
         {DCM_DetectorActiveAreaTLHCPosition, decimals(corner(0), corner(1), 0)},
         {DCM_DetectorActiveAreaOrientation,
          decimals(steps[0][0], steps[0][1], 0, steps[1][0], steps[1][1], 0)}});
  }

  const Acquisition& scan_;
  const Geometry& geometry_;
  Item top_;
};

}  // namespace

void check_writable(const Acquisition& acquisition) {
  const Geometry& geometry = acquisition.geometry;
  const Axis along = geometry.sweep_axis;
  const double across = geometry.foot_px.at(index(other(along)));
  if (geometry.foot_px.at(index(along)) != (acquisition.size.along(along) - 1) / 2.0 ||
      (across != 0 && across != acquisition.size.across(along) - 1)) {
    throw UsageError(kUser, " has its source over the middle of an edge along the sweep; set ",
                     "geometry.chest_wall=", along == Axis::y ? "left or right" : "top or bottom");
  }
  if (!geometry.free_poses.empty())
    throw UsageError(kUser, " has no place for a pose for each view; write a TIFF");
  if (!geometry.has_poses())
    throw UsageError(kUser, " needs a finite geometry.source_to_detector_mm");
}

std::unique_ptr<StackWriter> create(const Path& path, const Acquisition& acquisition,
                                    std::optional<int> view) {
  const OutputInfo info{acquisition.size, view ? 1 : static_cast<int>(acquisition.mas.size()),
                        DType::uint16};
  const std::uint64_t bytes = info.frame_bytes() * info.frames;
  if (bytes >= DCM_UndefinedLength)
    throw UsageError("one DICOM file holds less than 4 GiB of pixels; write a file for each view");
  prepare_library();
  DcmFileFormat file;
  const Header header(acquisition, *file.getDataset());
  view ? header.write_one(*view) : header.write_all();
  if (const OFCondition status = file.saveFile(path.c_str(), EXS_LittleEndianExplicit);
      status.bad())
    throw file_error(path, "cannot write it: ", status.text());

  // Pixel Data is the last element, so its frames can follow as they come.
  const std::array<std::uint32_t, 3> head = {0x00107fe0, 'O' | ('W' << 8),
                                             static_cast<std::uint32_t>(bytes)};
  const File written = File::create(path);
  written.write(written.size(), std::as_bytes(std::span(head)));
  return write_contiguous(path, written.size(), info);
}

}  // namespace tomoprep::dicom
