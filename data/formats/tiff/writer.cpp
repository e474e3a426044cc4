#include <array>
#include <utility>

#include "data/formats/tiff/handle.hpp"

namespace tomoprep::tiff {
namespace {

bool needs_big_tiff(const OutputInfo& info) {
  constexpr std::uint64_t kDirectoryBytes = 512;  // More than a page's tags take.
  return ((info.size.pixels() * size_of(info.type)) + kDirectoryBytes) * info.frames >= 0xffff0000;
}

/// Uncompressed, a page for each frame and a strip for each page.
class Writer final : public StackWriter {
 public:
  Writer(const Path& path, OutputInfo info)
      : tiff_(path, needs_big_tiff(info) ? "w8" : "w"), info_(std::move(info)) {}

  void write(std::span<const std::byte> frame) override {
    constexpr std::array kFormats = {SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT, SAMPLEFORMAT_IEEEFP};
    set(TIFFTAG_IMAGEWIDTH, info_.size.width);
    set(TIFFTAG_IMAGELENGTH, info_.size.height);
    set(TIFFTAG_ROWSPERSTRIP, info_.size.height);
    set(TIFFTAG_SAMPLESPERPIXEL, 1);
    set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(info_.type)));
    set(TIFFTAG_SAMPLEFORMAT, kFormats.at(static_cast<std::size_t>(kind_of(info_.type))));
    set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (std::exchange(first_, false)) {
      // tifffile takes the shape from this, so that even one view reads as a stack.
      const std::string shape = concat(R"({"shape": [)", info_.frames, ", ", info_.size.height,
                                       ", ", info_.size.width, "]}");
      set(TIFFTAG_IMAGEDESCRIPTION, shape.c_str());
    }
    const auto bytes = static_cast<tmsize_t>(frame.size());
    tiff_.check(TIFFWriteRawStrip(tiff_.get(), 0, const_cast<std::byte*>(frame.data()), bytes) ==
                bytes);
    tiff_.check(TIFFWriteDirectory(tiff_.get()) != 0);
  }

 private:
  template <class T>
  void set(std::uint32_t tag, T value) {
    tiff_.check(TIFFSetField(tiff_.get(), tag, value) != 0);
  }

  Handle tiff_;
  OutputInfo info_;
  bool first_ = true;
};

}  // namespace

std::unique_ptr<StackWriter> create(const Path& path, const OutputInfo& info) {
  return std::make_unique<Writer>(path, info);
}

}  // namespace tomoprep::tiff
