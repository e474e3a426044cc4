#pragma once

#include <dcmtk/dcmdata/dcitem.h>
#include <dcmtk/dcmdata/dcsequen.h>

#include <algorithm>
#include <cmath>

#include "io/formats/dicom/instance.hpp"

namespace tomoprep::dicom {

/// Reads the attributes of a DICOM item, which may be null.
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

  /// An attribute's value as a number, whatever its value representation. A decimal comma is
  /// accepted, as some writers put their locale's in a decimal string.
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

}  // namespace tomoprep::dicom
