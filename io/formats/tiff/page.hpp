#pragma once

#include <span>
#include <vector>

#include "io/formats/tiff/handle.hpp"

namespace tomoprep::tiff {

/// The layout of a handle's current page, and its decoder.
class Page {
 public:
  /// Throws DataError for a layout that is not supported.
  explicit Page(const Handle& tiff);

  /// Decodes the page into `stored`, which takes size.pixels() samples of `type`. `block` is
  /// scratch.
  void decode(std::span<std::byte> stored, std::vector<std::byte>& block) const;

  /// The samples' file offset, if they are contiguous and need no decoding or unpacking.
  [[nodiscard]] std::optional<std::uint64_t> plain_offset() const;

  /// Throws DataError if the page's strips or tiles lie beyond the file's end, or are too small to
  /// hold its pixels.
  void check_stored(const File& file) const;

  Size size;
  DType type = DType::uint8;
  int bits = 0;

 private:
  void unpack(const std::byte* row, std::size_t sample, std::byte* to) const;
  void take_channel(const std::byte* row, std::size_t pixels, int channel, std::byte* to) const;
  void decode_block(Rect area, int channel, std::span<std::byte> stored,
                    std::vector<std::byte>& block) const;

  const Handle& tiff_;
  int samples_ = 1;   ///< Samples per pixel.
  int channels_ = 1;  ///< The samples that are not alpha.
  bool planar_ = false;
};

}  // namespace tomoprep::tiff
