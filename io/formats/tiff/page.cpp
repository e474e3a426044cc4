#include "io/formats/tiff/page.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "io/formats/inflater.hpp"
#include "io/formats/stack.hpp"

namespace tomoprep::tiff {
namespace {

DType sample_type(const Handle& tiff, int bits) {
  const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  NumberKind kind = NumberKind::unsigned_integer;
  if (format == SAMPLEFORMAT_INT) kind = NumberKind::signed_integer;
  if (format == SAMPLEFORMAT_IEEEFP) kind = NumberKind::real;
  const bool packs = kind != NumberKind::real && bits < 16;
  const auto type = dtype_of(kind, (bits + 7) / 8);
  if (!type || format > SAMPLEFORMAT_VOID || (bits % 8 != 0 && !packs)) {
    throw file_error(tiff.path(), "its samples (", bits, " bits, sample format ", format,
                     ") are not plain integers or reals; save it as 16-bit or float");
  }
  return *type;
}

/// The highest ratio that a compression scheme can reach.
double most_ratio(int compression) {
  switch (compression) {
    case COMPRESSION_NONE: return 1;
    case COMPRESSION_PACKBITS: return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return kMostDeflation;
    case COMPRESSION_LZW: return 4096;
    // Zstandard's runs and fax's repeated rows reach half of this. A blank page as one block of
    // LERC or WebP could exceed it, and is then refused.
    default: return 65536;
  }
}

}  // namespace

Page::Page(const Handle& tiff)
    : bits(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)), tiff_(tiff) {
  StackInfo shape;
  shape.set_shape(tiff.path(), 1, tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                  tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH));
  size = shape.size;
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    throw file_error(tiff.path(), "has a volume in one page; save it with a page for each frame");
  type = sample_type(tiff, bits);
  samples_ = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  planar_ = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;

  std::uint16_t extras = 0;
  const std::uint16_t* meanings = nullptr;
  TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &meanings);
  const bool has_alpha = extras > 0 && meanings[extras - 1] != EXTRASAMPLE_UNSPECIFIED;
  channels_ = std::max(1, samples_ - (has_alpha ? 1 : 0));

  const auto compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    throw file_error(tiff.path(), "this libtiff lacks its compression, number ", compression,
                     "; save it uncompressed or deflated");
  }
  if (tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR) {
    if (compression != COMPRESSION_JPEG) {
      throw file_error(tiff.path(), "is a colour image; projections have one channel");
    }
    TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }
}

void Page::check_stored(const File& file) const {
  TIFF* tiff = tiff_.get();
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const std::uint32_t blocks = tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  const std::uint64_t length = file.size();
  std::uint64_t stored = 0;
  for (std::uint32_t block = 0; block < blocks; ++block) {
    const std::uint64_t start = TIFFGetStrileOffset(tiff, block);
    const std::uint64_t bytes = TIFFGetStrileByteCount(tiff, block);
    if (start > length || bytes > length - start)
      file.require_size(std::max({start, bytes, start + bytes}));  // The sum may wrap.
    stored = std::min(stored + bytes, length);
  }
  const double claimed = tiled ? static_cast<double>(TIFFTileSize64(tiff)) * blocks
                               : static_cast<double>(size.pixels()) * samples_ * bits / 8;
  check_claim(file.path(), claimed, stored,
              most_ratio(tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION)));
}

std::optional<std::uint64_t> Page::plain_offset() const {
  TIFF* tiff = tiff_.get();
  if (TIFFIsTiled(tiff) != 0 || samples_ != 1 || bits % 8 != 0 ||
      tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      tiff_.field<std::uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB) {
    return std::nullopt;
  }
  const std::uint64_t start = TIFFGetStrileOffset(tiff, 0);
  const std::uint64_t whole = size.pixels() * size_of(type);
  const std::uint64_t full = TIFFStripSize64(tiff);
  std::uint64_t done = 0;
  for (std::uint32_t strip = 0; done < whole; ++strip, done += full) {
    if (full == 0 || start == 0 || TIFFGetStrileOffset(tiff, strip) != start + done ||
        TIFFGetStrileByteCount(tiff, strip) < std::min(full, whole - done)) {
      return std::nullopt;
    }
  }
  return start;
}

void Page::decode(std::span<std::byte> stored, std::vector<std::byte>& block) const {
  const bool tiled = TIFFIsTiled(tiff_.get()) != 0;
  const auto side = [&](std::uint32_t tag, int whole) {
    return static_cast<int>(std::clamp<std::uint32_t>(tiff_.field<std::uint32_t>(tag), 1, whole));
  };
  const int width = tiled ? side(TIFFTAG_TILEWIDTH, size.width) : size.width;
  const int height = side(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, size.height);
  for (int y = 0; y < size.height; y += height) {
    for (int x = 0; x < size.width; x += width) {
      const Rect area{x, y, std::min(width, size.width - x), std::min(height, size.height - y)};
      for (int channel = 0; channel < channels_; ++channel)
        decode_block(area, channel, stored, block);
    }
  }
}

void Page::decode_block(Rect area, int channel, std::span<std::byte> stored,
                        std::vector<std::byte>& block) const {
  TIFF* tiff = tiff_.get();
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const std::size_t bytes = size_of(type);
  const auto target = [&](int y) {
    return &stored[((static_cast<std::size_t>(area.y + y) * size.width) + area.x) * bytes];
  };
  const tmsize_t pitch = tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
  const tmsize_t wanted = tiled ? TIFFTileSize(tiff) : pitch * area.height;
  tiff_.check(pitch > 0 && wanted > 0);
  const auto read = [&](std::byte* to) {
    const auto plane = static_cast<std::uint16_t>(planar_ ? channel : 0);
    const tmsize_t got =
        tiled
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, area.x, area.y, 0, plane), to, wanted)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, area.y, plane), to, wanted);
    tiff_.check(got == wanted);
  };
  const bool is_plain = samples_ == 1 && bits % 8 == 0;
  if (is_plain && !tiled) return read(target(0));

  block.resize(wanted);
  if (channel == 0 || planar_) read(block.data());
  for (int y = 0; y < area.height; ++y) {
    const std::byte* row = &block[y * pitch];
    if (is_plain) {
      std::memcpy(target(y), row, area.width * bytes);
    } else {
      take_channel(row, area.width, channel, target(y));
    }
  }
}

/// Unpacks one channel of a row. Channel 0 is stored in `to`, and any other must equal it.
void Page::take_channel(const std::byte* row, std::size_t pixels, int channel,
                        std::byte* to) const {
  const std::size_t bytes = size_of(type);
  for (std::size_t x = 0; x < pixels; ++x, to += bytes) {
    std::array<std::byte, 8> other{};
    unpack(row, planar_ ? x : (x * samples_) + channel, channel == 0 ? to : other.data());
    if (channel > 0 && std::memcmp(other.data(), to, bytes) != 0) {
      throw file_error(tiff_.path(),
                       "is a colour image whose channels differ; projections have one");
    }
  }
}

void Page::unpack(const std::byte* row, std::size_t sample, std::byte* to) const {
  const std::size_t bytes = size_of(type);
  if (bits % 8 == 0) {
    std::memcpy(to, row + (sample * bytes), bytes);
    return;
  }
  // Packed samples start at the highest bit, in either byte order.
  int value = 0;
  for (std::size_t bit = sample * bits; bit < (sample + 1) * bits; ++bit) {
    value = (value << 1) | std::to_integer<int>((row[bit / 8] >> (7 - (bit % 8))) & std::byte{1});
  }
  if (kind_of(type) == NumberKind::signed_integer && value >= (1 << bits) / 2) value -= 1 << bits;
  std::memcpy(to, &value, bytes);
}

}  // namespace tomoprep::tiff
