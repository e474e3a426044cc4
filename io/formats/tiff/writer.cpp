// Writes uncompressed little-endian TIFF: the header, a description, the resolution, a directory
// for each frame, then the frames end to end, one strip each. libtiff appends pages one by one;
// with the layout fixed beforehand, frames can go to their place in any order.

#include <algorithm>
#include <array>
#include <cmath>

#include "io/formats/tiff/handle.hpp"

namespace tomoprep::tiff {
namespace {

std::string description_of(const OutputInfo& info) {
  // tifffile takes the shape from this, so that even one view reads as a stack.
  if (!info.heights || !info.pixel_mm)
    return concat(R"({"shape": [)", info.frames, ", ", info.size.height, ", ", info.size.width,
                  "]}");
  // ImageJ takes a volume's scale from this, in the unit of the resolution, and its origin in
  // voxels.
  return concat("ImageJ=1.11a\nimages=", info.frames, "\nslices=", info.frames,
                "\nunit=cm\nspacing=", info.heights->step / 10,
                "\nloop=false\nxorigin=", info.foot_px[0], "\nyorigin=", info.foot_px[1],
                "\nzorigin=", 0 - (info.heights->first / info.heights->step), '\n');
}

class Layout {
 public:
  Layout(const OutputInfo& info, bool big)
      : info_(info), word_(big ? 8 : 4), description_(description_of(info) + '\0') {}

  /// A frame's file offset. `frame_at(frames)` is the file's size.
  [[nodiscard]] std::uint64_t frame_at(int frame) const {
    return aligned(directory_at(info_.frames)) + (info_.frame_bytes() * frame);
  }

  void write_directories(const File& file) const {
    std::string bytes = "II";
    append(bytes, word_ == 8 ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (word_ == 8) append(bytes, 8, 4);  // The size of an offset.
    append(bytes, directory_at(0), word_);
    bytes += description_;
    bytes.resize(resolution_at(0));
    for (const int axis : {0, 1}) append(bytes, resolution(axis), 8);
    bytes.resize(directory_at(0));
    std::uint64_t written = 0;
    for (int frame = 0; frame < info_.frames; ++frame) {
      append_directory(bytes, frame);
      if (bytes.size() < (1 << 20) && frame + 1 < info_.frames) continue;
      file.write(written, std::as_bytes(std::span(bytes)));
      written += bytes.size();
      bytes.clear();
    }
  }

 private:
  /// The number of tags in a directory. The first page has one more, the description.
  [[nodiscard]] std::size_t tags() const { return info_.pixel_mm ? 13 : 10; }

  /// The resolution in pixels per centimetre, as a TIFF rational with its numerator in the low 32
  /// bits.
  [[nodiscard]] std::uint64_t resolution(int axis) const {
    if (!info_.pixel_mm) return 0;
    constexpr double kLargest = 1e9;
    const double centimetres = info_.pixel_mm->at(axis) / 10;
    const double pixels = centimetres > 1 ? std::floor(kLargest / centimetres) : kLargest;
    const auto whole = [&](double value) {
      return static_cast<std::uint64_t>(std::round(std::clamp(value, 1.0, kLargest)));
    };
    return whole(pixels) | (whole(pixels * centimetres) << 32);
  }

  [[nodiscard]] std::uint64_t resolution_at(int axis) const {
    return ((((2 * word_) + description_.size() + 7) / 8) + axis) * 8;
  }

  static std::uint64_t aligned(std::uint64_t offset) { return (offset + 63) / 64 * 64; }

  static void append(std::string& bytes, std::uint64_t value, std::size_t length) {
    for (std::size_t i = 0; i < length; ++i) bytes += static_cast<char>(value >> (8 * i));
  }

  [[nodiscard]] std::size_t count_bytes() const { return word_ == 8 ? 8 : 2; }

  [[nodiscard]] std::uint64_t directory_at(int frame) const {
    const std::size_t entry = 4 + (2 * word_);
    return aligned(resolution_at(2)) + (frame > 0 ? entry : 0) +
           ((count_bytes() + (tags() * entry) + word_) * frame);
  }

  void append_directory(std::string& bytes, int frame) const {
    const auto tag = [&](int id, TIFFDataType type, std::uint64_t value, std::size_t count = 1) {
      append(bytes, id, 2);
      append(bytes, type, 2);
      append(bytes, count, word_);
      append(bytes, value, word_);
    };
    constexpr std::array kFormats = {SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT, SAMPLEFORMAT_IEEEFP};
    const TIFFDataType offset = word_ == 8 ? TIFF_LONG8 : TIFF_LONG;
    append(bytes, tags() + (frame == 0 ? 1 : 0), count_bytes());
    tag(TIFFTAG_IMAGEWIDTH, TIFF_LONG, info_.size.width);
    tag(TIFFTAG_IMAGELENGTH, TIFF_LONG, info_.size.height);
    tag(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 8 * size_of(info_.type));
    tag(TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE);
    tag(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK);
    if (frame == 0) tag(TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, 2 * word_, description_.size());
    tag(TIFFTAG_STRIPOFFSETS, offset, frame_at(frame));
    tag(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1);
    tag(TIFFTAG_ROWSPERSTRIP, TIFF_LONG, info_.size.height);
    tag(TIFFTAG_STRIPBYTECOUNTS, offset, info_.frame_bytes());
    if (info_.pixel_mm) {
      // BigTIFF stores a rational inside its entry; classic TIFF stores its offset.
      tag(TIFFTAG_XRESOLUTION, TIFF_RATIONAL, word_ == 8 ? resolution(0) : resolution_at(0));
      tag(TIFFTAG_YRESOLUTION, TIFF_RATIONAL, word_ == 8 ? resolution(1) : resolution_at(1));
      tag(TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, RESUNIT_CENTIMETER);
    }
    tag(TIFFTAG_SAMPLEFORMAT, TIFF_SHORT,
        kFormats.at(static_cast<std::size_t>(kind_of(info_.type))));
    append(bytes, frame + 1 < info_.frames ? directory_at(frame + 1) : 0, word_);
  }

  const OutputInfo& info_;
  std::size_t word_;  ///< The bytes of an offset: 8 in BigTIFF.
  std::string description_;
};

}  // namespace

std::unique_ptr<StackWriter> create(const Path& path, const OutputInfo& info) {
  const Layout layout(info, Layout(info, false).frame_at(info.frames) > 0xffffffff);
  layout.write_directories(File::create(path));
  return write_contiguous(path, layout.frame_at(0), info);
}

}  // namespace tomoprep::tiff
