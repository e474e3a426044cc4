#include "io/formats/dicom/compressed.hpp"

#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/formats/dicom/codestream.hpp"
#include "io/formats/stack.hpp"

namespace tomoprep::dicom {
namespace {

DataError damaged(const Instance& image) {
  return file_error(image.path, "its compressed pixels are damaged; copy it again");
}

/// Keeps DCMTK's decoders registered. At exit DCMTK frees its list of them, but not the entries.
struct RegisteredDecoders {
  RegisteredDecoders() {
    DcmRLEDecoderRegistration::registerCodecs();
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
  }
  RegisteredDecoders(const RegisteredDecoders&) = delete;
  RegisteredDecoders& operator=(const RegisteredDecoders&) = delete;
  ~RegisteredDecoders() {
    DJLSDecoderRegistration::cleanup();
    DJDecoderRegistration::cleanup();
    DcmRLEDecoderRegistration::cleanup();
  }
};

void require_decoder(const Instance& image) {
  static const RegisteredDecoders kDecoders;
  const DcmXfer syntax(image.layout.transfer_syntax.c_str());
  if (image.layout.coding == Coding::jpeg_2000 ||
      DcmCodecList::canChangeCoding(syntax.getXfer(), EXS_LittleEndianExplicit)) {
    return;
  }
  throw file_error(image.path, "is compressed as ", syntax.getXferName(),
                   ", which tomoprep cannot decode; export it uncompressed");
}

/// Lists the items of Pixel Data. The first is the Basic Offset Table.
std::vector<Fragment> list_items(const File& file, const Instance& image) {
  constexpr std::uint32_t kItem = 0xe000fffe;
  constexpr std::uint32_t kEnd = 0xe0ddfffe;
  std::vector<Fragment> items;
  for (std::uint64_t at = image.layout.offset;;) {
    std::array<std::uint32_t, 2> head{};
    file.read(at, std::as_writable_bytes(std::span(head)));
    if (head[0] == kEnd) return items;
    if (head[0] != kItem) throw damaged(image);
    items.push_back({at + sizeof(head), head[1]});
    at += sizeof(head) + head[1];
  }
}

/// Decodes a frame by handing DCMTK a data set of that frame alone, so that threads share nothing.
bool decode_with_dcmtk(const Layout& layout, std::span<const std::byte> packed,
                       std::span<std::byte> samples) {
  DcmDataset data;
  for (const auto& [tag, value] : {std::pair{DCM_Rows, layout.size.height},
                                   {DCM_Columns, layout.size.width},
                                   {DCM_SamplesPerPixel, layout.channels},
                                   {DCM_PlanarConfiguration, 0},
                                   {DCM_BitsAllocated, layout.bits_allocated},
                                   {DCM_BitsStored, layout.bits_stored},
                                   {DCM_HighBit, layout.high_bit},
                                   {DCM_PixelRepresentation, layout.is_signed ? 1 : 0}}) {
    data.putAndInsertUint16(tag, value);
  }
  data.putAndInsertString(DCM_PhotometricInterpretation,
                          layout.channels == 1 ? "MONOCHROME2" : "RGB");
  auto fragment = std::make_unique<DcmPixelItem>(DCM_PixelItemTag);
  fragment->putUint8Array(reinterpret_cast<const Uint8*>(packed.data()), packed.size());
  auto items = std::make_unique<DcmPixelSequence>(DCM_PixelSequenceTag);
  items->insert(std::make_unique<DcmPixelItem>(DCM_PixelItemTag).release());
  items->insert(fragment.release());
  auto pixels = std::make_unique<DcmPixelData>(DCM_PixelData);
  pixels->putOriginalRepresentation(DcmXfer(layout.transfer_syntax.c_str()).getXfer(), nullptr,
                                    items.release());
  data.insert(pixels.release());

  const Uint8* decoded = nullptr;
  unsigned long length = 0;
  Uint16 bits = 0;
  if (data.chooseRepresentation(EXS_LittleEndianExplicit, nullptr).bad() ||
      data.findAndGetUint8Array(DCM_PixelData, decoded, &length).bad() ||
      data.findAndGetUint16(DCM_BitsAllocated, bits).bad() ||
      std::cmp_greater(bits, layout.bits_allocated)) {
    return false;
  }
  // A JPEG of 8 bits comes out as bytes, even where the header allocates 16.
  const std::size_t spread = layout.bits_allocated / std::max<int>(bits, 8);
  if (length < samples.size() / spread || (spread > 1 && bits != 8)) return false;
  if (spread == 1) {
    std::memcpy(samples.data(), decoded, samples.size());
    return true;
  }
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i] = i % spread == 0 ? std::byte{decoded[i / spread]} : std::byte{};
  return true;
}

/// Reads a frame's compressed bytes. Throws DataError if they do not fit the image's layout.
std::vector<std::byte> read_packed(const Instance& image, std::span<const Fragment> frame) {
  const File file = File::open(image.path);
  std::vector<std::byte> packed;
  for (const Fragment& fragment : frame) {
    packed.resize(packed.size() + fragment.length);
    file.read(fragment.offset, std::span(packed).last(fragment.length));
  }
  if (!can_hold_frame(packed, image.layout)) {
    throw file_error(image.path, "its compressed pixels are damaged, or are no frame of ",
                     image.layout.size, "; copy it again");
  }
  return packed;
}

}  // namespace

std::vector<std::vector<Fragment>> find_fragments(const Instance& image) {
  require_decoder(image);
  const File file = File::open(image.path);
  const std::vector<Fragment> items = list_items(file, image);
  if (items.size() < 2) throw damaged(image);
  const auto fragments = std::span(items).subspan(1);
  std::vector<std::uint32_t> table(items.front().length / 4);
  file.read(items.front().offset, std::as_writable_bytes(std::span(table)));

  const auto starts_frame = [&](const Fragment& fragment) {
    if (image.frames == 1) return false;
    if (std::ssize(fragments) == image.frames) return true;
    if (!table.empty())
      return std::ranges::binary_search(table, fragment.offset - fragments.front().offset);
    const std::string start = file.read_text(fragment.offset, 4);
    return start.starts_with("\xff\xd8\xff") || start == "\xff\x4f\xff\x51";
  };
  std::vector<std::vector<Fragment>> frames;
  for (const Fragment& fragment : fragments) {
    if (frames.empty() || starts_frame(fragment)) frames.emplace_back();
    frames.back().push_back(fragment);
  }
  if (std::ssize(frames) != image.frames) {
    throw file_error(image.path, "announces ", counted(image.frames, "frame"), " but holds ",
                     frames.size(), "; copy it again");
  }
  // Check the first frame early only if the header claims a large one, as it is then read twice.
  if (image.layout.frame_bytes() > kSmallClaim) read_packed(image, frames.front());
  return frames;
}

void decode(const Instance& image, std::span<const Fragment> frame, std::span<std::byte> samples) {
  const auto decoder =
      image.layout.coding == Coding::jpeg_2000 ? decode_jpeg_2000 : decode_with_dcmtk;
  if (!decoder(image.layout, read_packed(image, frame), samples)) throw damaged(image);
}

}  // namespace tomoprep::dicom
