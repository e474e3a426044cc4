#include "io/formats/dicom/volume_header.hpp"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcostrmb.h>
#include <dcmtk/dcmdata/dcuid.h>

#include <cmath>

#include "base/vector3.hpp"
#include "io/formats/dicom/instance.hpp"
#include "io/formats/dicom/item.hpp"
#include "io/formats/dicom/library.hpp"
#include "io/formats/dicom/patient_axes.hpp"

namespace tomoprep::dicom {
namespace {

constexpr const char* kVolumeType = R"(DERIVED\PRIMARY\TOMOSYNTHESIS\NONE)";

class VolumeHeader {
 public:
  VolumeHeader(const OutputInfo& info, const VoxelScale& scale, DcmItem& data)
      : info_(info), scale_(scale), top_{data} {
    const OFCondition status =
        file_.loadFileUntilTag(info.dicom_source.c_str(), EXS_Unknown, EGL_noChange,
                               DCM_MaxReadLength, ERM_autoDetect, DCM_PixelData);
    if (status.bad()) throw file_error(info.dicom_source, "cannot read it: ", status.text());
    const auto refusal = [&](std::string_view cause) {
      return file_error(
          info.dicom_source, cause,
          ", so its slices cannot be a Breast Tomosynthesis object; choose another format");
    };
    const Instance source = read_header(info.dicom_source);
    if (!source.is_of_breast) throw refusal("is no mammogram");
    if (given(DCM_BurnedInAnnotation) == "YES") throw refusal("has text burned into its pixels");
    try {
      find_axes(source.views.at(0).orientation);
    } catch (const DataError& error) {
      throw refusal(error.what());
    }
  }

  void write() {
    write_identity();
    write_image();
    write_view();
    write_shared(top_.add(DCM_SharedFunctionalGroupsSequence));
    const std::string organization = uid("dimensions");
    top_.add(DCM_DimensionOrganizationSequence).put({{DCM_DimensionOrganizationUID, organization}});
    const Item dimension = top_.add(DCM_DimensionIndexSequence);
    dimension.put({{DCM_DimensionOrganizationUID, organization}});
    dimension.item.putAndInsertTagKey(DCM_DimensionIndexPointer, DCM_InStackPositionNumber);
    dimension.item.putAndInsertTagKey(DCM_FunctionalGroupPointer, DCM_FrameContentSequence);
    for (int slice = 0; slice < info_.frames; ++slice)
      write_slice(top_.add(DCM_PerFrameFunctionalGroupsSequence), slice);
  }

 private:
  /// An attribute of the source, at any depth. Empty if there is none.
  std::string given(const DcmTagKey& tag) {
    OFString value;
    file_.getDataset()->findAndGetOFStringArray(tag, value, true);
    return {value.begin(), value.end()};
  }

  bool copy(const DcmTagKey& tag) {
    return file_.getDataset()->findAndInsertCopyOfElement(tag, &top_.item).good();
  }

  std::string uid(const std::string& what) {
    const SliceHeights z = info_.heights.value();
    return make_uid(
        concat(what, given(DCM_SOPInstanceUID), scale_.digest, ' ', z.first, ' ', z.step));
  }

  /// Finds the patient's directions of the volume's x, y and height.
  void find_axes(const std::array<std::string, 2>& orientation) {
    for (const DcmTagKey& tag : {DCM_Laterality, DCM_ImageLaterality, DCM_FrameLaterality})
      side_ = given(tag).empty() ? side_ : given(tag);
    DcmItem* coded = nullptr;
    OFString code;
    if (file_.getDataset()->findAndGetSequenceItem(DCM_ViewCodeSequence, coded).good())
      coded->findAndGetOFString(DCM_CodeValue, code);
    view_ = find_breast_view({code.data(), code.size()}, given(DCM_ViewPosition));
    axes_ = patient_axes({orientation, side_, view_, info_.gantry_deg});
    if (view_ == nullptr) view_ = &view_from(axes_[2], side_);
    for (const Remap& remap : info_.remaps) {
      if (remap.step_x < 0) axes_[0] = -1 * axes_[0];
      if (remap.step_y < 0) axes_[1] = -1 * axes_[1];
      if (remap.transposes) std::swap(axes_[0], axes_[1]);
    }
  }

  void write_identity() {
    // These must be there, even if empty.
    for (const DcmTagKey& tag :
         {DCM_PatientName, DCM_PatientID, DCM_PatientBirthDate, DCM_PatientSex, DCM_StudyDate,
          DCM_StudyTime, DCM_ReferringPhysicianName, DCM_StudyID, DCM_AccessionNumber}) {
      if (!copy(tag)) top_.item.insertEmptyElement(tag);
    }
    for (const DcmTagKey& tag :
         {DCM_SpecificCharacterSet, DCM_IssuerOfPatientID, DCM_PatientAge, DCM_StudyDescription,
          DCM_PatientIdentityRemoved, DCM_DeidentificationMethod,
          DCM_DeidentificationMethodCodeSequence})
      copy(tag);
    if (given(DCM_StudyInstanceUID).empty() || !copy(DCM_StudyInstanceUID))
      throw file_error(info_.dicom_source, "has no Study Instance UID for the volume to join");
    // The content's date is the projections', so that the same input gives the same file.
    const auto first_of = [&](std::initializer_list<DcmTagKey> tags, const char* otherwise) {
      for (const DcmTagKey& tag : tags) {
        if (!given(tag).empty()) return given(tag);
      }
      return std::string(otherwise);
    };
    const double series = to_number(trimmed(given(DCM_SeriesNumber))).value_or(0);
    top_.put({{DCM_SOPClassUID, UID_BreastTomosynthesisImageStorage},
              {DCM_SOPInstanceUID, uid("instance")},
              {DCM_SeriesInstanceUID, uid("series")},
              {DCM_FrameOfReferenceUID, make_uid("frame of reference" + given(DCM_SOPInstanceUID))},
              {DCM_PositionReferenceIndicator, ""},
              {DCM_Modality, "MG"},
              {DCM_SeriesNumber, concat(1000 + std::lround(std::fmod(std::abs(series), 1e8)))},
              {DCM_SeriesDescription, "tomoprep slices"},
              {DCM_InstanceNumber, "1"},
              {DCM_ContentDate,
               first_of({DCM_ContentDate, DCM_AcquisitionDate, DCM_StudyDate}, "19000101")},
              {DCM_ContentTime,
               first_of({DCM_ContentTime, DCM_AcquisitionTime, DCM_StudyTime}, "000000")},
              {DCM_Manufacturer, "tomoprep"},
              {DCM_ManufacturerModelName, "tomoprep"},
              {DCM_DeviceSerialNumber, "0"},
              {DCM_SoftwareVersions, TOMOPREP_VERSION}});
  }

  static void write_kind(const Item& item, const DcmTagKey& type) {
    item.put({{type, kVolumeType},
              {DCM_PixelPresentation, "MONOCHROME"},
              {DCM_VolumetricProperties, "VOLUME"},
              {DCM_VolumeBasedCalculationTechnique, "TOMOSYNTHESIS"}});
  }

  void write_image() {
    write_kind(top_, DCM_ImageType);
    const bool is_lossy = given(DCM_LossyImageCompression) == "01";
    top_.put({{DCM_ContentQualification, "RESEARCH"},
              {DCM_BurnedInAnnotation, "NO"},
              {DCM_LossyImageCompression, is_lossy ? "01" : "00"},
              {DCM_PresentationLUTShape, "IDENTITY"},
              {DCM_PhotometricInterpretation, "MONOCHROME2"},
              {DCM_SamplesPerPixel, "1"},
              {DCM_NumberOfFrames, concat(info_.frames)},
              {DCM_Rows, concat(info_.size.height)},
              {DCM_Columns, concat(info_.size.width)},
              {DCM_BitsAllocated, "16"},
              {DCM_BitsStored, "16"},
              {DCM_HighBit, "15"},
              {DCM_PixelRepresentation, "0"}});
    for (const DcmTagKey& tag : {DCM_LossyImageCompressionRatio, DCM_LossyImageCompressionMethod}) {
      if (is_lossy) copy(tag);
    }
    top_.item.insertEmptyElement(DCM_AcquisitionContextSequence);
  }

  void write_view() {
    for (const DcmTagKey& tag :
         {DCM_PartialView, DCM_PartialViewDescription, DCM_PartialViewCodeSequence})
      copy(tag);
    // The object must say yes or no, even where the projections do not.
    top_.put({{DCM_BreastImplantPresent, given(DCM_BreastImplantPresent) == "YES" ? "YES" : "NO"}});
    DcmItem* view = nullptr;
    if (!copy(DCM_ViewCodeSequence) ||
        top_.item.findAndGetSequenceItem(DCM_ViewCodeSequence, view).bad()) {
      view = &top_.add_code(DCM_ViewCodeSequence, std::string(view_->code).c_str(),
                            std::string(view_->meaning).c_str())
                  .item;
    }
    if (!view->tagExists(DCM_ViewModifierCodeSequence))
      view->insertEmptyElement(DCM_ViewModifierCodeSequence);
  }

  void write_shared(const Item& groups) {
    const auto [x, y] = info_.pixel_mm.value();
    const double step = info_.heights.value().step;
    groups.add(DCM_PixelMeasuresSequence)
        .put({{DCM_PixelSpacing, decimals(y, x)},
              {DCM_SliceThickness, decimals(step)},
              {DCM_SpacingBetweenSlices, decimals(step)}});
    groups.add(DCM_PlaneOrientationSequence)
        .put({{DCM_ImageOrientationPatient, decimals(axes_[0][0], axes_[0][1], axes_[0][2],
                                                     axes_[1][0], axes_[1][1], axes_[1][2])}});
    const Item anatomy = groups.add(DCM_FrameAnatomySequence);
    anatomy.put({{DCM_FrameLaterality, side_}});
    static_cast<void>(anatomy.add_code(DCM_AnatomicRegionSequence, "76752008", "Breast"));
    groups.add(DCM_PixelValueTransformationSequence)
        .put({{DCM_RescaleIntercept, "0"}, {DCM_RescaleSlope, "1"}, {DCM_RescaleType, "US"}});
    const auto [black, white] = scale_.window;
    groups.add(DCM_FrameVOILUTSequence)
        .put({{DCM_WindowCenter, decimals((black + white) / 2)},
              {DCM_WindowWidth, decimals(std::max(1.0, white - black))}});

    const Item mapping = groups.add(DCM_RealWorldValueMappingSequence);
    mapping.put({{DCM_LUTExplanation,
                  info_.is_attenuation ? "Filtered backprojection" : "Mean of the views"},
                 {DCM_LUTLabel, info_.is_attenuation ? "ATTENUATION" : "MEAN"}});
    mapping.item.putAndInsertUint16(DcmTag(DCM_RealWorldValueFirstValueMapped, EVR_US), 0);
    mapping.item.putAndInsertUint16(DcmTag(DCM_RealWorldValueLastValueMapped, EVR_US), 65535);
    mapping.item.putAndInsertFloat64(DCM_RealWorldValueIntercept, scale_.intercept);
    mapping.item.putAndInsertFloat64(DCM_RealWorldValueSlope, scale_.slope);
    static_cast<void>(mapping.add_code(DCM_MeasurementUnitsCodeSequence,
                                       info_.is_attenuation ? "/mm" : "1",
                                       info_.is_attenuation ? "/mm" : "no units", "UCUM"));
  }

  void write_slice(const Item& groups, int slice) const {
    groups.add(DCM_FrameContentSequence)
        .put({{DCM_StackID, "1"},
              {DCM_InStackPositionNumber, concat(slice + 1)},
              {DCM_DimensionIndexValues, concat(slice + 1)}});
    const Vector3 corner = (info_.origin_mm(Axis::x) * axes_[0]) +
                           (info_.origin_mm(Axis::y) * axes_[1]) +
                           (info_.heights.value().at(slice) * axes_[2]);
    groups.add(DCM_PlanePositionSequence)
        .put({{DCM_ImagePositionPatient, decimals(corner[0], corner[1], corner[2])}});
    write_kind(groups.add(DCM_XRay3DFrameTypeSequence), DCM_FrameType);
  }

  const OutputInfo& info_;
  const VoxelScale& scale_;
  Item top_;
  DcmFileFormat file_;  ///< The source.
  std::string side_ = "U";
  const BreastView* view_ = nullptr;
  std::array<Vector3, 3> axes_;
};

}  // namespace

std::string volume_header(const OutputInfo& info, const VoxelScale& scale) {
  prepare_library();
  DcmFileFormat file;
  VolumeHeader(info, scale, *file.getDataset()).write();
  constexpr E_TransferSyntax kSyntax = EXS_LittleEndianExplicit;
  constexpr std::size_t kMetaBytes = 4096;
  std::string bytes(file.calcElementLength(kSyntax, EET_ExplicitLength) + kMetaBytes, '\0');
  DcmOutputBufferStream stream(bytes.data(), static_cast<offile_off_t>(bytes.size()));
  file.transferInit();
  const OFCondition status =
      file.write(stream, kSyntax, EET_ExplicitLength, nullptr, EGL_withoutGL);
  file.transferEnd();
  if (status.bad()) throw DataError("cannot encode the DICOM header: ", status.text());
  bytes.resize(stream.tell());
  return bytes;
}

}  // namespace tomoprep::dicom
