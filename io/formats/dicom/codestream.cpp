#include "io/formats/dicom/codestream.hpp"

#include <array>
#include <cstring>
#include <string_view>

namespace tomoprep::dicom {
namespace {

/// Reads a big-endian integer of `length` bytes. Bytes past the end count as 0.
std::int64_t number_at(std::string_view bytes, std::size_t at, std::size_t length) {
  std::int64_t number = 0;
  for (std::size_t i = at; i < at + length; ++i)
    number = (number << 8) | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0);
  return number;
}

/// Checks an RLE frame, which has a table of offsets and then a segment for each byte of a pixel.
/// Two bytes decode to at most 128.
bool rle_fits(std::string_view bytes, const Layout& layout) {
  std::array<std::uint32_t, 16> table{};
  const std::size_t segments = layout.sample_bytes() * layout.channels;
  if (bytes.size() < sizeof(table)) return false;
  std::memcpy(table.data(), bytes.data(), sizeof(table));
  if (table[0] != segments || table[1] != sizeof(table)) return false;
  for (std::size_t i = 1; i <= segments; ++i) {
    const std::size_t end = i < segments ? table.at(i + 1) : bytes.size();
    if (end < table.at(i) || (end - table.at(i)) * 64 < layout.size.pixels()) return false;
  }
  return true;
}

/// Checks a JPEG or JPEG-LS frame by its start-of-frame segment.
bool jpeg_fits(std::string_view bytes, const Layout& layout) {
  constexpr int kLossless = 0xffc3;
  constexpr int kLs = 0xfff7;
  if (!bytes.starts_with("\xff\xd8")) return false;
  for (std::size_t at = 2; at < bytes.size();) {
    const std::int64_t marker = number_at(bytes, at, 2);
    if (marker < 0xffc0 || marker == 0xffff) {  // Padding.
      ++at;
    } else if (marker > kLossless && marker != kLs) {
      at += 2 + number_at(bytes, at + 2, 2);
    } else {
      // A lossless pixel, or a lossy 8 x 8 block, takes at least a bit. In JPEG-LS one bit may code
      // a whole row.
      const std::size_t in_a_bit = marker == kLs ? kMaxSide : (marker == kLossless ? 1 : 64);
      return number_at(bytes, at + 5, 2) == layout.size.height &&
             number_at(bytes, at + 7, 2) == layout.size.width &&
             number_at(bytes, at + 9, 1) == layout.channels &&
             bytes.size() * 8 * in_a_bit >= layout.size.pixels();
    }
  }
  return false;
}

/// Checks a JPEG 2000 frame by its SIZ segment. The length is not checked, as a blank frame of any
/// size takes only a few bytes.
bool jpeg_2000_fits(std::string_view bytes, const Layout& layout) {
  const std::size_t start = bytes.find("\xff\x4f\xff\x51");
  const auto side = [&](std::size_t at) {
    return number_at(bytes, start + at, 4) - number_at(bytes, start + at + 8, 4);
  };
  return start != std::string_view::npos && side(8) == layout.size.width &&
         side(12) == layout.size.height && number_at(bytes, start + 40, 2) == layout.channels;
}

}  // namespace

bool can_hold_frame(std::span<const std::byte> packed, const Layout& layout) {
  const std::string_view bytes(reinterpret_cast<const char*>(packed.data()), packed.size());
  if (layout.coding == Coding::jpeg_2000) return jpeg_2000_fits(bytes, layout);
  constexpr std::string_view kRle = "1.2.840.10008.1.2.5";
  return layout.transfer_syntax == kRle ? rle_fits(bytes, layout) : jpeg_fits(bytes, layout);
}

}  // namespace tomoprep::dicom
