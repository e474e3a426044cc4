#pragma once

#include <span>
#include <vector>

#include "io/formats/dicom/instance.hpp"

namespace tomoprep::dicom {

/// A byte range of a file.
struct Fragment {
  std::uint64_t offset = 0;
  std::uint32_t length = 0;
};

/// Lists the fragments that hold each frame of a compressed image. Throws DataError if the file is
/// cut short, or there is no decoder for it.
std::vector<std::vector<Fragment>> find_fragments(const Instance& image);

/// Decodes one frame into `samples`, which has the layout's frame_bytes(), with the channels
/// interleaved. Several threads may call it at once.
void decode(const Instance& image, std::span<const Fragment> frame, std::span<std::byte> samples);

/// Decodes a JPEG 2000 codestream into `samples`, with the channels interleaved. Returns false if
/// the codestream is damaged, or does not fit `layout`.
bool decode_jpeg_2000(const Layout& layout, std::span<const std::byte> packed,
                      std::span<std::byte> samples);

}  // namespace tomoprep::dicom
