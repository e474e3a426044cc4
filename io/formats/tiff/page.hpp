#pragma once

#include <span>
#include <vector>

#include "io/formats/tiff/handle.hpp"

namespace tomoprep::tiff {

/// The layout of the page that a handle is at, and its decoding into stored values.
class Page {
 public:
  /// Throws DataError for a layout that is not supported.
  explicit Page(const Handle& tiff);

  /// `stored` takes size.pixels() samples of `type`. `block` is scratch.
  void decode(std::span<std::byte> stored, std::vector<std::byte>& block) const;

  /// Where the samples start, if they lie in one piece with nothing to decode or unpack.
  [[nodiscard]] std::optional<std::uint64_t> plain_offset() const;

  /// Throws DataError if its strips or tiles lie beyond the file's end, or are too small for it.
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
  int samples_ = 1;   ///< In a pixel.
  int channels_ = 1;  ///< The samples that are not alpha.
  bool planar_ = false;
};

}  // namespace tomoprep::tiff
