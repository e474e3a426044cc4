#pragma once

// TIFF files written byte by byte, since libtiff will not write tags that contradict the data.

#include <cstdint>
#include <map>
#include <string>

#include "tests/support/bytes.hpp"

namespace tomoprep::test::tiff {

using Tags = std::map<std::uint16_t, std::uint32_t>;

inline constexpr std::uint16_t kWidth = 256;
inline constexpr std::uint16_t kHeight = 257;
inline constexpr std::uint16_t kBits = 258;
inline constexpr std::uint16_t kCompression = 259;
inline constexpr std::uint16_t kPhotometric = 262;
inline constexpr std::uint16_t kDescription = 270;
inline constexpr std::uint16_t kStripOffset = 273;
inline constexpr std::uint16_t kSamples = 277;
inline constexpr std::uint16_t kStripBytes = 279;
inline constexpr std::uint16_t kTileWidth = 322;
inline constexpr std::uint16_t kTileHeight = 323;

/// Returns a TIFF file of one page with one strip or tile, `data`, which ends the file. It has 2 x
/// 1 pixels of 8 bits unless `tags` say otherwise.
inline std::string file_of(Tags tags, const std::string& data, std::string_view description = {}) {
  using namespace std::string_literals;
  constexpr std::uint32_t kText = 256;  // The description's offset, after the directory.
  std::string text(description);
  text.resize(text.size() + 8, '\0');  // TIFF stores a very short text in the tag's entry.
  tags.insert({{kWidth, 2}, {kHeight, 1}, {kBits, 8}, {kPhotometric, 1}, {kDescription, kText}});
  tags.insert({{kStripOffset, kText + text.size()}, {kStripBytes, data.size()}});
  std::string file = "II*\0\x08\0\0\0"s + bytes_of<std::uint16_t>(tags.size());
  for (const auto& [tag, value] : tags) {
    const bool is_text = tag == kDescription;
    file += bytes_of(tag) + bytes_of<std::uint16_t>(is_text ? 2 : 4);
    file += bytes_of<std::uint32_t>(is_text ? text.size() : 1) + bytes_of(value);
  }
  file.resize(kText, '\0');
  return file + text + data;
}

}  // namespace tomoprep::test::tiff
