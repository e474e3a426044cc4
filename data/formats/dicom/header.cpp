// Reads a header with DCMTK, which stops at Pixel Data. The pixels are then read frame by frame
// from where it stopped, as DCMTK would keep all that it has read in memory.

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/oflog/oflog.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "data/formats/dicom/image.hpp"
#include "data/formats/inflater.hpp"

namespace tomoprep::dicom {
namespace {

/// DCMTK recurses into sequences without a limit. This ends the file before the stack ends, which
/// is after some hundreds of levels; real objects have fewer than ten.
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

/// The attributes of an item, which may be null.
struct Attributes {
  DcmItem* item;

  [[nodiscard]] std::string text(const DcmTagKey& tag, int position = 0) const {
    // DCMTK would allocate whatever length is claimed. No value that is used here is long.
    constexpr Uint32 kLongest = 1 << 16;
    DcmElement* element = nullptr;
    OFString value;
    if (item == nullptr || item->findAndGetElement(tag, element).bad() ||
        element->getLengthField() > kLongest || element->getOFString(value, position).bad()) {
      return {};
    }
    return std::string(trimmed({value.data(), value.size()}));
  }

  /// Of any value representation. Some writers put their locale's comma in a decimal string.
  [[nodiscard]] Number number(const DcmTagKey& tag, int position = 0) const {
    std::string written = text(tag, position);
    std::ranges::replace(written, ',', '.');
    const Number value = to_number(written);
    return value && std::abs(*value) < 1e30 ? value : std::nullopt;
  }

  [[nodiscard]] std::optional<int> integer(const DcmTagKey& tag) const {
    const Number value = number(tag);
    if (!value || std::abs(*value) > std::numeric_limits<int>::max()) return std::nullopt;
    return static_cast<int>(*value);
  }

  [[nodiscard]] Attributes inner(const DcmTagKey& sequence) const {
    DcmItem* found = nullptr;
    if (item != nullptr) item->findAndGetSequenceItem(sequence, found, 0);
    return {found};
  }

  [[nodiscard]] std::vector<Attributes> items(const DcmTagKey& tag) const {
    std::vector<Attributes> all;
    DcmSequenceOfItems* sequence = nullptr;
    if (item->findAndGetSequence(tag, sequence).bad()) return all;
    for (DcmObject* at = nullptr; (at = sequence->nextInContainer(at)) != nullptr;)
      all.push_back({static_cast<DcmItem*>(at)});
    return all;
  }
};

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
  /// Zero is what many writers put for "unknown".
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
  if (frames > 1) places.top = {nullptr};  // That is the whole sweep's.
  const DcmTagKey dose = DCM_XRayAcquisitionDoseSequence;
  if (const Number mas = places.positive(dose, DCM_ExposureInmAs)) return mas;
  if (const Number micro = places.positive(dose, DCM_ExposureInuAs)) return *micro / 1000;
  return places.positive(dose, DCM_Exposure);
}

View read_view(const Places& places, int frames) {
  View view;
  const DcmTagKey positioner = DCM_PositionerPositionSequence;
  view.positioner_angle = places.number(positioner, DCM_PositionerPrimaryAngle);
  view.counterclockwise = places.text(positioner, DCM_PositionerPrimaryAngleDirection) == "CC";
  const DcmTagKey isocentre = DCM_IsocenterReferenceSystemSequence;
  view.source_angle = places.number(isocentre, DCM_XRaySourceIsocenterPrimaryAngle);
  view.support_angle = places.number(isocentre, DCM_BreastSupportIsocenterPrimaryAngle);
  view.detector_angle = places.number(isocentre, DCM_DetectorIsocenterPrimaryAngle);
  view.beam_angles = {places.number(DCM_DetectorPositionSequence, DCM_DetectorSecondaryAngle),
                      places.number(DCM_DetectorPositionSequence, DCM_DetectorPrimaryAngle),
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
  // A class that is cut short is no class, and may have been an image's.
  const bool is_known = dcmIsaStorageSOPClassUID(sop_class.c_str(), ESSC_All) ||
                        sop_class == UID_MediaStorageDirectoryStorage;
  const bool is_image = dcmIsImageStorageSOPClassUID(sop_class.c_str()) || data.tagExists(DCM_Rows);
  return is_image || (!is_known && !data.tagExists(DCM_SeriesInstanceUID)) ? Role::other_image
                                                                           : Role::no_image;
}

/// From Hologic's private text, whose lines are `view element angle value`.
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
    if (words.size() != 4) continue;
    if (const Number angle = to_number(words[words[2].starts_with("angle") ? 3 : 2]))
      angles.push_back(*angle);
  }
  return angles;
}

void read_samples(const Attributes& top, Image& image) {
  Layout& layout = image.layout;
  StackInfo shape;
  const auto count = [&](const DcmTagKey& tag) {
    return std::max(top.integer(tag).value_or(0), 0);
  };
  shape.set_shape(image.path, image.frames, count(DCM_Rows), count(DCM_Columns));
  layout.size = shape.size;
  layout.channels = top.integer(DCM_SamplesPerPixel).value_or(1);
  layout.planar = count(DCM_PlanarConfiguration) == 1;
  layout.photometric = top.text(DCM_PhotometricInterpretation);
  const int bits = layout.bits_allocated = count(DCM_BitsAllocated);
  layout.bits_stored = top.integer(DCM_BitsStored).value_or(bits);
  layout.high_bit = top.integer(DCM_HighBit).value_or(layout.bits_stored - 1);
  layout.is_signed = count(DCM_PixelRepresentation) == 1;
  if ((bits != 8 && bits != 16 && bits != 32) || layout.bits_stored < 1 ||
      layout.high_bit < layout.bits_stored - 1 || layout.high_bit >= bits) {
    throw file_error(image.path, "its samples (", bits, " bits allocated, ", layout.bits_stored,
                     " stored, high bit ", layout.high_bit, ") are not plain integers");
  }
  if (layout.channels == 1 ? layout.photometric == "PALETTE COLOR"
                           : layout.channels != 3 || layout.photometric != "RGB") {
    throw file_error(image.path, "is a colour image; projections have one channel");
  }
  // Padding is signed if the samples are, whatever its own representation says.
  const auto as_sample = [&](int value) -> double {
    return layout.is_signed ? static_cast<std::int16_t>(value) : static_cast<std::uint16_t>(value);
  };
  if (const auto value = top.integer(DCM_PixelPaddingValue)) {
    image.padding = {as_sample(*value),
                     as_sample(top.integer(DCM_PixelPaddingRangeLimit).value_or(*value))};
    std::ranges::sort(*image.padding);
  }
}

/// `stop` is the number of bytes that DCMTK has taken, which ends with Pixel Data's tag and length.
void find_pixels(const File& file, const DcmXfer& syntax, std::uint64_t stop, Image& image) {
  using namespace std::string_view_literals;
  Layout& layout = image.layout;
  const bool is_deflated = layout.coding == Coding::deflated;
  const std::size_t head_bytes = syntax.isExplicitVR() ? 12 : 8;
  layout.offset = stop - layout.deflated_from;
  const std::uint64_t at = layout.offset - head_bytes;
  std::string head =
      is_deflated ? Inflater(image.path, layout.deflated_from, false).read_text(at, head_bytes)
                  : file.read_text(at, head_bytes);
  if (head.size() < head_bytes ||
      !head.starts_with(layout.big_endian ? "\x7f\xe0\0\x10"sv : "\xe0\x7f\x10\0"sv)) {
    throw file_error(image.path, "has no Pixel Data, so it is probably cut short; copy it again");
  }
  if (layout.coding != Coding::plain && !is_deflated) return;
  if (layout.big_endian && layout.bits_allocated != (head[5] == 'W' ? 16 : 8))
    throw file_error(image.path, "its samples straddle big-endian words; convert it with dcmconv");
  if (!layout.big_endian) std::reverse(head.end() - 4, head.end());
  std::uint64_t length = 0;
  for (const char byte : head.substr(head_bytes - 4))
    length = (length << 8) | static_cast<unsigned char>(byte);
  const std::uint64_t needed = layout.frame_bytes() * image.frames;
  if (length < needed || length == DCM_UndefinedLength) {
    throw file_error(image.path, "its Pixel Data has ", length, " bytes but ",
                     counted(image.frames, "frame"), " of ", layout.size, " need ", needed);
  }
  file.require_size(is_deflated ? needed / kMostDeflation : layout.offset + length);
}

void read_coding(const DcmXfer& syntax, const Attributes& meta, Image& image) {
  Layout& layout = image.layout;
  layout.transfer_syntax = syntax.getXferID();
  layout.big_endian = syntax.getByteOrder() == EBO_BigEndian;
  if (syntax.getStreamCompression() != ESC_none) {
    constexpr int kUpToGroupLength = 144;
    layout.coding = Coding::deflated;
    layout.deflated_from =
        kUpToGroupLength + meta.integer(DCM_FileMetaInformationGroupLength).value_or(0);
  } else if (syntax.getXfer() == EXS_JPEG2000 || syntax.getXfer() == EXS_JPEG2000LosslessOnly) {
    layout.coding = Coding::jpeg_2000;
  } else if (syntax.isEncapsulated()) {
    layout.coding = Coding::other;
  }
}

Path bundled_dictionary() {
  std::error_code absent;
  return std::filesystem::read_symlink("/proc/self/exe", absent).parent_path() /
         "../share/dicom.dic";
}

void read_into(Image& image) {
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
  // The last element before a cut may be a part of itself.
  if (status.good() || data.tagExists(DCM_Rows)) {
    image.series_uid = top.text(DCM_SeriesInstanceUID);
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
  read_coding(syntax, meta, image);
  read_samples(top, image);
  find_pixels(file, syntax, stream.tell(), image);
  // JPEG 2000's general syntax also carries lossless data, so there the attribute decides.
  const std::string lossy = top.text(DCM_LossyImageCompression);
  image.is_lossy = lossy == "01" || (syntax.isLossy() &&
                                     (lossy != "00" || image.layout.coding != Coding::jpeg_2000));
  image.has_modality_table = top.inner(DCM_ModalityLUTSequence).item != nullptr;
  image.is_of_breast = top.text(DCM_Modality) == "MG" ||
                       top.text(DCM_BodyPartExamined) == "BREAST" ||
                       top.text(DCM_PositionerType) == "MAMMOGRAPHIC";
  image.source_translates = top.text(DCM_PositionerMotion).starts_with("TRANS");
  if (image.role == Role::packed) image.packed_angles = read_packed_angles(data);

  const std::vector<Attributes> groups = top.items(DCM_PerFrameFunctionalGroupsSequence);
  if (!groups.empty() && std::ssize(groups) != image.frames) {
    throw file_error(image.path, "has ", counted(image.frames, "frame"), " but describes ",
                     groups.size());
  }
  // A compressed frame takes at least its item's header.
  if (syntax.isEncapsulated()) file.require_size(image.layout.offset + (8ULL * image.frames));
  const Attributes shared = top.inner(DCM_SharedFunctionalGroupsSequence);
  if (groups.empty()) image.views.assign(image.frames, read_view({{}, shared, top}, image.frames));
  for (const Attributes own : groups)
    image.views.push_back(read_view({own, shared, top}, image.frames));
}

}  // namespace

Image read_header(const Path& path) {
  Image image;
  image.path = path;
  try {
    read_into(image);
  } catch (const DataError& error) {
    image.problem = error.what();
  }
  return image;
}

void prepare_library() {
  static std::once_flag once;
  std::call_once(once, [] {
    OFLog::getLogger("dcmtk").setLogLevel(OFLogger::OFF_LOG_LEVEL);
    // Archives that do not know an attribute pass it on as UN.
    dcmEnableUnknownVRConversion.set(true);
    DcmDataDictionary& dictionary = dcmDataDict.wrlock();
    const auto is_loaded = [&] { return dictionary.findEntry(DCM_Rows, nullptr) != nullptr; };
    if (!is_loaded()) dictionary.loadDictionary(bundled_dictionary().c_str(), false);
    const bool loaded = is_loaded();
    dcmDataDict.wrunlock();
    if (!loaded) throw Error("DCMTK finds no dictionary; name its dicom.dic in DCMDICTPATH");
  });
}

}  // namespace tomoprep::dicom
