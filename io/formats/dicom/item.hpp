#pragma once

// What the writers of DICOM objects share.

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcitem.h>
#include <xxhash.h>

#include <array>
#include <string>

#include "base/text.hpp"

namespace tomoprep::dicom {

/// A DICOM item that takes attributes as text, whatever their value representation.
struct Item {
  DcmItem& item;

  void put(std::initializer_list<std::pair<DcmTagKey, std::string>> values) const {
    for (const auto& [tag, value] : values) {
      if (item.putAndInsertString(tag, value.c_str()).bad())
        throw std::logic_error(concat("cannot store '", value, "' in ", tag.toString().c_str()));
    }
  }

  /// Appends an item to a sequence.
  [[nodiscard]] Item add(const DcmTagKey& sequence) const {
    constexpr int kAppend = -2;
    DcmItem* inner = nullptr;
    if (item.findOrCreateSequenceItem(sequence, inner, kAppend).bad()) throw std::bad_alloc();
    return {*inner};
  }

  /// Appends a code, which is SNOMED's unless another scheme is named.
  [[nodiscard]] Item add_code(const DcmTagKey& sequence, const char* code, const char* meaning,
                              const char* scheme = "SCT") const {
    const Item inner = add(sequence);
    inner.put(
        {{DCM_CodeValue, code}, {DCM_CodingSchemeDesignator, scheme}, {DCM_CodeMeaning, meaning}});
    return inner;
  }
};

/// Formats numbers as a multi-valued decimal string, each within the limit of 16 characters.
template <class... Numbers>
std::string decimals(Numbers... numbers) {
  return join(std::array{concat(numbers + 0.0)...}, "\\");
}

/// Hashes `text` into a UID under the root 2.25, which takes any UUID as a number.
inline std::string make_uid(const std::string& text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  constexpr std::uint64_t kVersion = std::uint64_t{0xf} << 12;  // The version field; 8 is custom.
  const std::uint64_t high = (hash.high64 & ~kVersion) | (std::uint64_t{8} << 12);
  const std::uint64_t low = (hash.low64 >> 2) | (std::uint64_t{1} << 63);
  std::string digits;
  for (auto rest = (static_cast<__uint128_t>(high) << 64) | low; rest != 0; rest /= 10)
    digits.insert(digits.begin(), static_cast<char>('0' + (rest % 10)));
  return "2.25." + digits;
}

}  // namespace tomoprep::dicom
