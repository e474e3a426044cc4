#include "io/formats/dicom/layout.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>

#include "io/formats/inflater.hpp"

namespace tomoprep::dicom {
namespace {

void read_samples(const Attributes& top, Instance& image) {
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

void find_pixels(const File& file, const DcmXfer& syntax, std::uint64_t stop, Instance& image) {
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

void read_coding(const DcmXfer& syntax, const Attributes& meta, Instance& image) {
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

}  // namespace

void read_layout(const File& file, const DcmXfer& syntax, const Attributes& meta,
                 const Attributes& top, std::uint64_t stop, Instance& image) {
  read_coding(syntax, meta, image);
  read_samples(top, image);
  find_pixels(file, syntax, stop, image);
}

}  // namespace tomoprep::dicom
