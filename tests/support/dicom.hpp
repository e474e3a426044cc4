#pragma once

// DICOM files written byte by byte from the standard, sharing nothing with the phantom's writer.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "tests/support/bytes.hpp"
#include "tests/support/files.hpp"

namespace tomoprep::test::dicom {

inline constexpr const char* kBreastProjection = "1.2.840.10008.5.1.4.1.1.13.1.5";
inline constexpr const char* kMammography = "1.2.840.10008.5.1.4.1.1.1.2.1";

struct Element {
  std::string representation;
  std::string bytes;
};

/// A data set's elements by tag: 0x00181510 is (0018,1510).
using Item = std::map<std::uint32_t, Element>;

inline Element code(const std::string& text) { return {"CS", text}; }
inline Element uid(const std::string& text) { return {"UI", text}; }
inline Element decimal(double value) { return {"DS", concat(value)}; }
inline Element integer(int value) { return {"IS", concat(value)}; }
inline Element word(int value) { return {"US", bytes_of<std::uint16_t>(value)}; }
inline Element real(double value) { return {"FD", bytes_of(value)}; }

inline Element pixels(const std::vector<int>& values) {
  Element element{"OW", ""};
  for (const int value : values) element.bytes += bytes_of<std::uint16_t>(value);
  return element;
}

/// Encodes a data set in explicit VR little endian.
inline std::string encode(const Item& item) {
  std::string out;
  for (auto [tag, element] : item) {
    const std::string& kind = element.representation;
    if (element.bytes.size() % 2 != 0) element.bytes += kind == "UI" ? '\0' : ' ';
    const bool is_long = kind == "SQ" || kind == "OW" || kind == "OB" || kind == "UT";
    out +=
        concat(bytes_of((tag >> 16) | (tag << 16)), kind, is_long ? bytes_of<std::uint16_t>(0) : "",
               is_long ? bytes_of<std::uint32_t>(element.bytes.size())
                       : bytes_of<std::uint16_t>(element.bytes.size()),
               element.bytes);
  }
  return out;
}

inline Element sequence(const std::vector<Item>& items) {
  Element element{"SQ", ""};
  for (const Item& item : items) {
    const std::string bytes = encode(item);
    element.bytes += concat(bytes_of(0xe000fffeU), bytes_of<std::uint32_t>(bytes.size()), bytes);
  }
  return element;
}

/// A functional group: a sequence of one item.
inline Element group(const Item& item) { return sequence({item}); }

inline Item operator|(const Item& under, Item over) {
  over.insert(under.begin(), under.end());
  return over;
}

inline std::string file_of(const Item& data, const std::string& syntax = "1.2.840.10008.1.2.1") {
  const std::string meta = encode({{0x00020002, data.at(0x00080016)}, {0x00020010, uid(syntax)}});
  return concat(std::string(128, '\0'), "DICM",
                encode({{0x00020000, {"UL", bytes_of<std::uint32_t>(meta.size())}}}), meta,
                encode(data));
}

inline void put(const Path& path, const Item& data) { save_bytes(path, file_of(data)); }

inline constexpr const char* kRle = "1.2.840.10008.1.2.5";
inline constexpr const char* kLosslessJpeg = "1.2.840.10008.1.2.4.70";
inline constexpr const char* kJpegLs = "1.2.840.10008.1.2.4.80";
inline constexpr const char* kJpeg2000 = "1.2.840.10008.1.2.4.90";

/// Returns a file's bytes, with one compressed frame in place of the data set's own pixels.
inline std::string compressed_file_of(Item data, const std::string& syntax, std::string frame) {
  data.erase(0x7fe00010);
  frame.resize((frame.size() + 1) / 2 * 2);
  const auto item = [](std::uint32_t tag, const std::string& bytes) {
    return concat(bytes_of(tag), bytes_of<std::uint32_t>(bytes.size()), bytes);
  };
  return concat(file_of(data, syntax), bytes_of(0x00107fe0), "OB", bytes_of<std::uint16_t>(0),
                bytes_of(0xffffffff), item(0xe000fffe, ""), item(0xe000fffe, frame),
                item(0xe0ddfffe, ""));
}

/// A mammogram of 2 x 1 pixels, whose values are its Instance Number.
inline Item view(int instance, int series = 1) {
  return {{0x00080016, uid(kMammography)},
          {0x00080018, uid(concat("1.2.3.", series, '.', instance))},
          {0x00080060, code("MG")},
          {0x00100010, {"PN", "Doe^Jane"}},
          {0x00100020, {"LO", "ID8675309"}},
          {0x0020000e, uid(concat("1.2.3.", series))},
          {0x00200011, integer(series)},
          {0x00200013, integer(instance)},
          {0x00280002, word(1)},
          {0x00280004, code("MONOCHROME1")},
          {0x00280010, word(1)},
          {0x00280011, word(2)},
          {0x00280100, word(16)},
          {0x00280101, word(14)},
          {0x00280102, word(13)},
          {0x00280103, word(0)},
          {0x7fe00010, pixels({instance, instance})}};
}

/// A Breast Projection object with these per-frame functional groups. All its pixels are 100.
inline Item sweep(const std::vector<Item>& frames, int series = 1) {
  return view(1, series) | Item{{0x00080016, uid(kBreastProjection)},
                                {0x00280008, integer(static_cast<int>(frames.size()))},
                                {0x52009230, sequence(frames)},
                                {0x7fe00010, pixels(std::vector<int>(2 * frames.size(), 100))}};
}

}  // namespace tomoprep::test::dicom
