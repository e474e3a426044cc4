#include "data/formats/text_file.hpp"

#include <array>
#include <fstream>

namespace tomoprep {
namespace {

void append_utf8(std::string& text, unsigned code) {
  const auto add = [&](unsigned byte) { text += static_cast<char>(byte); };
  if (code < 0x80) return add(code);
  const int continuations = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  add((0xff80U >> continuations) | (code >> (6 * continuations)));
  for (int i = continuations - 1; i >= 0; --i) add(0x80 | ((code >> (6 * i)) & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? (first << 8) | second : (second << 8) | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit(at);
    if ((code & 0xfc00) == 0xd800 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    append_utf8(text, code);
  }
  return text;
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
    text = from_utf16(text, true);
  } else if (text.starts_with("\xff\xfe") || (text.size() > 1 && text[1] == '\0')) {
    text = from_utf16(text, false);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

void write_text_file(const Path& path, std::string_view text) {
  File::create(path).write(0, std::as_bytes(std::span(text)));
}

}  // namespace tomoprep
