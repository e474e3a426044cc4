#include "io/disk/text_file.hpp"

#include <utf8.h>

#include <array>
#include <bit>
#include <cstring>
#include <fstream>

#include "data/dtype.hpp"

namespace tomoprep {
namespace {

std::string from_utf16(const Path& path, std::string bytes, bool big_endian) {
  if (big_endian != (std::endian::native == std::endian::big))
    swap_byte_order(DType::uint16, std::as_writable_bytes(std::span(bytes)));
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), 2 * units.size());
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    throw file_error(path, "is neither UTF-8 nor valid UTF-16; save it as plain text");
  }
}

}  // namespace

std::string read_text_file(const Path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw system_error(path, "open it");
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (in.read(piece.data(), piece.size()).gcount() > 0) {
    text.append(piece.data(), in.gcount());
    if (text.size() > kMaxTextBytes)
      throw file_error(path, "is over the limit of ", byte_size(kMaxTextBytes), " for text");
  }
  if (in.bad()) throw system_error(path, "read it");

  if (text.starts_with("\xfe\xff") || text.starts_with('\0')) {
    text = from_utf16(path, text, true);
  } else if (text.starts_with("\xff\xfe") || (text.size() > 1 && text[1] == '\0')) {
    text = from_utf16(path, text, false);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

void write_text_file(const Path& path, std::string_view text) {
  File::create(path).write(0, std::as_bytes(std::span(text)));
}

}  // namespace tomoprep
