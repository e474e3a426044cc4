#pragma once

#include <span>
#include <vector>

#include "io/formats/dicom/instance.hpp"

namespace tomoprep::dicom {

/// A stretch of a file.
struct Fragment {
  std::uint64_t offset = 0;
  std::uint32_t length = 0;
};

/// For each frame of a compressed image, the fragments that hold it. Throws DataError if the file
/// is cut short, or there is no decoder for it.
std::vector<std::vector<Fragment>> find_fragments(const Instance& image);

/// Fills `samples`, which has the layout's frame_bytes(), with the channels of each pixel together.
/// Several threads may call it at once.
void decode(const Instance& image, std::span<const Fragment> frame, std::span<std::byte> samples);

/// The same from a JPEG 2000 codestream. False if that is damaged, or does not fit `layout`.
bool decode_jpeg_2000(const Layout& layout, std::span<const std::byte> packed,
                      std::span<std::byte> samples);

}  // namespace tomoprep::dicom
