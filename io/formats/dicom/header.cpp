// Reads a header with DCMTK, which stops at Pixel Data. The pixels are then read frame by frame
// from where it stopped, as DCMTK would keep all that it has read in memory.

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "io/formats/dicom/instance.hpp"
#include "io/formats/dicom/layout.hpp"
#include "io/formats/dicom/library.hpp"
#include "io/formats/dicom/patient_axes.hpp"
#include "io/formats/dicom/views.hpp"

namespace tomoprep::dicom {
namespace {

/// A file stream that reports its end before the call stack overflows, as DCMTK recurses into
/// sequences without a limit. That takes some hundreds of levels; real objects have fewer than ten.
class ShallowStream final : public DcmInputFileStream {
 public:
  using DcmInputFileStream::DcmInputFileStream;

  offile_off_t avail() override {
    constexpr std::uintptr_t kMostStack = 256 << 10;
    is_too_deep_ = is_too_deep_ || stack_place() + kMostStack < start_;
    return is_too_deep_ ? 0 : DcmInputFileStream::avail();
  }

 private:
  static std::uintptr_t stack_place() {
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  }

  std::uintptr_t start_ = stack_place();
  bool is_too_deep_ = false;
};

Role role_of(const std::string& sop_class, DcmItem& data) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> classes) {
    return std::ranges::count(classes, sop_class) > 0;
  };
  if (is_one_of({UID_BreastProjectionXRayImageStorageForProcessing,
                 UID_DigitalMammographyXRayImageStorageForProcessing,
                 UID_DigitalXRayImageStorageForProcessing})) {
    return Role::projection;
  }
  if (is_one_of({UID_BreastProjectionXRayImageStorageForPresentation,
                 UID_DigitalMammographyXRayImageStorageForPresentation,
                 UID_DigitalXRayImageStorageForPresentation})) {
    return Role::presentation;
  }
  if (sop_class == UID_BreastTomosynthesisImageStorage) return Role::slices;
  if (sop_class == UID_SecondaryCaptureImageStorage) {
    for (const DcmObject* at = nullptr; (at = data.nextInContainer(at)) != nullptr;) {
      if (at->getGTag() == 0x7e01) return Role::packed;
    }
  }
  // A truncated SOP Class UID is unknown, and may have been an image's.
  const bool is_known = dcmIsaStorageSOPClassUID(sop_class.c_str(), ESSC_All) ||
                        sop_class == UID_MediaStorageDirectoryStorage;
  const bool is_image = dcmIsImageStorageSOPClassUID(sop_class.c_str()) || data.tagExists(DCM_Rows);
  return is_image || (!is_known && !data.tagExists(DCM_SeriesInstanceUID)) ? Role::other_image
                                                                           : Role::no_image;
}

/// Reads a packed sweep's angles from Hologic's private text element. After a title, each view has
/// 12 lines that start with the view's number and an element's number. Element 0 is the angle.
std::vector<double> read_packed_angles(DcmItem& data) {
  DcmElement* element = nullptr;
  if (data.findAndGetElement(DcmTagKey(0x0019, 0x1060), element).bad()) return {};
  std::string text(std::min<Uint32>(element->getLength(), 1 << 20), '\0');
  if (element->getPartialValue(text.data(), 0, text.size()).bad()) return {};
  std::ranges::replace(text, '\0', ' ');
  std::vector<double> angles;
  std::istringstream lines(lower_case(text));
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> words = words_of(line);
    if (words.size() < 3 || !to_number(words[0]) || to_number(words[1]) != 0) continue;
    const Number third = to_number(words[2]);
    if (const Number angle = third ? third : to_number(words.back())) angles.push_back(*angle);
  }
  return angles;
}

void read_acquisition(const Attributes& top, Instance& image) {
  std::string side = top.text(DCM_ImageLaterality);
  if (side.empty()) side = top.text(DCM_Laterality);
  const std::string position = top.text(DCM_ViewPosition);
  const std::string code = top.inner(DCM_ViewCodeSequence).text(DCM_CodeValue);
  image.positioning = concat(side, '/', position, '/', code);
  if (side.empty()) {
    side = top.inner(DCM_SharedFunctionalGroupsSequence)
               .inner(DCM_FrameAnatomySequence)
               .text(DCM_FrameLaterality);
  }
  // Only standard terms are passed on, as free text could identify the patient.
  if (side == "L" || side == "R" || side == "B") image.side = side;
  if (const BreastView* view = find_breast_view(code, position)) image.view = view->position;
  constexpr std::array kRadiographic = {"AP", "PA", "LL", "RL", "RLD", "LLD", "RLO", "LLO"};
  if (std::ranges::count(kRadiographic, position) > 0) image.view = position;
  if (const auto number = top.integer(DCM_AcquisitionNumber))
    image.moment = concat(std::setw(11), *number, ' ');
  const std::string when = top.text(DCM_AcquisitionDateTime);
  const std::string time = top.text(DCM_AcquisitionTime);
  image.moment += !when.empty() ? when
                                : (time.empty() ? top.text(DCM_ContentTime)
                                                : top.text(DCM_AcquisitionDate) + time);
  image.expected_images =
      top.integer(DCM_ImagesInAcquisition)
          .value_or(top.integer(DCM_NumberOfTomosynthesisSourceImages).value_or(0));
}

void read_into(Instance& image) {
  const File file = File::open(image.path);
  prepare_library();
  DcmFileFormat parsed;
  ShallowStream stream(image.path.c_str());
  parsed.transferInit();
  const OFCondition status =
      parsed.readUntilTag(stream, EXS_Unknown, EGL_noChange, DCM_MaxReadLength, DCM_PixelData);
  parsed.transferEnd();

  DcmDataset& data = *parsed.getDataset();
  const Attributes top{&data};
  const Attributes meta{parsed.getMetaInfo()};
  std::string sop_class = top.text(DCM_SOPClassUID);
  if (sop_class.empty()) sop_class = meta.text(DCM_MediaStorageSOPClassUID);
  image.role = role_of(sop_class, data);
  image.class_name = dcmFindNameOfUID(sop_class.c_str(), "an unknown class");
  // In a truncated file the last element may be incomplete, so trust these only if the whole header
  // or a later element (Rows) was read.
  if (status.good() || data.tagExists(DCM_Rows)) {
    image.series_uid = top.text(DCM_SeriesInstanceUID);
    image.instance_uid = top.text(DCM_SOPInstanceUID);
    image.series_number = top.integer(DCM_SeriesNumber);
    image.instance_number = top.integer(DCM_InstanceNumber);
    image.frames = std::max(top.integer(DCM_NumberOfFrames).value_or(1), 1);
  }
  if (image.role == Role::no_image)
    throw file_error(image.path, "is a DICOM object with no image (", image.class_name, ')');
  if (image.role == Role::slices) {
    throw file_error(image.path, "is a Breast Tomosynthesis object, which holds reconstructed ",
                     "slices, not projections; export the projections For Processing");
  }
  if (const std::string named = meta.text(DCM_TransferSyntaxUID);
      data.card() > 0 && !named.empty() && DcmXfer(named.c_str()).getXfer() == EXS_Unknown) {
    throw file_error(image.path, "its transfer syntax is one that this DCMTK lacks; export it ",
                     "uncompressed");
  }
  if (status.bad() || !data.tagExists(DCM_Rows))
    throw file_error(image.path, "is damaged or cut short in its header; copy it again");

  const DcmXfer syntax(data.getOriginalXfer());
  read_layout(file, syntax, meta, top, stream.tell(), image);
  // JPEG 2000's general syntax also carries lossless data, so there the attribute decides.
  const std::string lossy = top.text(DCM_LossyImageCompression);
  image.is_lossy = lossy == "01" || (syntax.isLossy() &&
                                     (lossy != "00" || image.layout.coding != Coding::jpeg_2000));
  image.has_modality_table = top.inner(DCM_ModalityLUTSequence).item != nullptr;
  image.is_of_breast = top.text(DCM_Modality) == "MG" ||
                       top.text(DCM_BodyPartExamined) == "BREAST" ||
                       top.text(DCM_PositionerType) == "MAMMOGRAPHIC";
  image.source_translates = top.text(DCM_PositionerMotion).starts_with("TRANS");
  read_acquisition(top, image);
  if (image.role == Role::packed) image.packed_angles = read_packed_angles(data);

  const std::vector<Attributes> groups = top.items(DCM_PerFrameFunctionalGroupsSequence);
  if (!groups.empty() && std::ssize(groups) != image.frames) {
    throw file_error(image.path, "has ", counted(image.frames, "frame"), " but describes ",
                     groups.size());
  }
  // A compressed frame takes at least its item's header.
  if (syntax.isEncapsulated()) file.require_size(image.layout.offset + (8ULL * image.frames));
  image.views = read_views(top, groups, image.frames);
}

}  // namespace

Instance read_header(const Path& path) {
  Instance image;
  image.path = path;
  try {
    read_into(image);
  } catch (const DataError& error) {
    image.problem = error.what();
  }
  return image;
}

}  // namespace tomoprep::dicom
