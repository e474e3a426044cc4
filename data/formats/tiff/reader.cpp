#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/formats/tiff/page.hpp"

namespace tomoprep::tiff {
namespace {

/// The number of frames that an ImageJ description announces, or 0.
std::uint64_t imagej_frames(const Handle& tiff) {
  const char* text = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &text) == 0 || text == nullptr) return 0;
  const std::string_view description = text;
  constexpr std::string_view kKey = "\nimages=";
  const std::size_t at = description.find(kKey);
  std::uint64_t frames = 0;
  if (description.starts_with("ImageJ=") && at != std::string_view::npos) {
    std::from_chars(text + at + kKey.size(), text + description.size(), frames);
  }
  return frames;
}

class Reader final : public Stack {
 public:
  // m: no memory mapping. c: strips stay as they are stored.
  explicit Reader(const Path& path) : file_(File::open(path)), tiff_(path, "rmc") {
    info_.format = "TIFF";
    info_.files = {path};
    const std::uint64_t announced = imagej_frames(tiff_);
    list_pages();
    std::uint64_t frames = pages_.size();
    if (announced > frames) {
      // ImageJ gives a stack of over 4 GB one directory, with the frames one after another.
      go_to(0);
      tiff_.check(frames == 1 && TIFFIsTiled(tiff_.get()) == 0 && !info_.top &&
                  tiff_.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) == 1 &&
                  tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE);
      contiguous_from_ = TIFFGetStrileOffset(tiff_.get(), 0);
      frames = announced;
    }
    info_.set_shape(path, frames, info_.size.height, info_.size.width);
    if (contiguous_from_) file_.require_size(*contiguous_from_ + (frames * info_.stored_bytes()));
  }

  void read(int frame, std::span<std::byte> samples) override {
    read_converted(samples, [&](std::span<std::byte> stored) {
      if (contiguous_from_) {
        file_.read(*contiguous_from_ + (stored.size() * frame), stored);
        if (TIFFIsByteSwapped(tiff_.get()) != 0) swap_byte_order(info_.type, stored);
        return;
      }
      go_to(frame);
      const Page page(tiff_);
      tiff_.check(page.size == info_.size && page.type == info_.type);
      page.decode(stored, block_);
    });
  }

 private:
  void list_pages() {
    while (pages_.size() <= kMaxViews) {
      const bool is_thumbnail =
          (tiff_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
      if (!is_thumbnail) add_page();
      if (TIFFLastDirectory(tiff_.get()) != 0) return file_.require_size(directory_end());
      if (TIFFReadDirectory(tiff_.get()) == 0) tiff_.check(false);
      tiff_.clear();
    }
  }

  /// libtiff takes a directory whose link to the next is cut off for the last one.
  [[nodiscard]] std::uint64_t directory_end() const {
    const bool big = TIFFIsBigTIFF(tiff_.get()) != 0;
    const std::uint64_t start = TIFFCurrentDirOffset(tiff_.get());
    std::uint64_t entries = 0;
    const auto count = std::as_writable_bytes(std::span(&entries, 1)).first(big ? 8 : 2);
    file_.read(start, count);
    if (TIFFIsByteSwapped(tiff_.get()) != 0) std::ranges::reverse(count);
    return start + count.size() + (entries * (big ? 20 : 12)) + (big ? 8 : 4);
  }

  void add_page() {
    const Page page(tiff_);
    if (pages_.empty()) {
      info_.size = page.size;
      info_.type = page.type;
      const int sign_bits = kind_of(page.type) == NumberKind::signed_integer ? 1 : 0;
      if (page.bits % 8 != 0) info_.top = std::ldexp(1.0, page.bits - sign_bits) - 1;
    } else if (page.size != info_.size || page.type != info_.type) {
      throw file_error(file_.path(), "page ", pages_.size() + 1, " is ", page.size, ' ',
                       name(page.type), " but the first is ", info_.size, ' ', name(info_.type));
    }
    TIFF* tiff = tiff_.get();
    const std::uint32_t blocks =
        TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    std::uint64_t end = 0;
    for (std::uint32_t block = 0; block < blocks; ++block) {
      end = std::max(end, TIFFGetStrileOffset(tiff, block) + TIFFGetStrileByteCount(tiff, block));
    }
    file_.require_size(end);
    pages_.push_back(TIFFCurrentDirOffset(tiff));
  }

  void go_to(int frame) {
    if (TIFFCurrentDirOffset(tiff_.get()) == pages_.at(frame)) return;
    if (TIFFSetSubDirectory(tiff_.get(), pages_[frame]) == 0) tiff_.check(false);
    tiff_.clear();
  }

  File file_;
  Handle tiff_;
  std::vector<std::uint64_t> pages_;  ///< Their directories' offsets.
  std::optional<std::uint64_t> contiguous_from_;
  std::vector<std::byte> block_;
};

}  // namespace

std::unique_ptr<Stack> open(const Path& path, const ReadOptions& /*options*/) {
  return std::make_unique<Reader>(path);
}

}  // namespace tomoprep::tiff
