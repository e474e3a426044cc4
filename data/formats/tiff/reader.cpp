#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/formats/pool.hpp"
#include "data/formats/tiff/page.hpp"

namespace tomoprep::tiff {
namespace {

std::uint64_t number_after(std::string_view text, std::string_view key) {
  std::uint64_t number = 0;
  if (const std::size_t at = text.find(key); at != std::string_view::npos)
    std::from_chars(std::to_address(text.begin()) + at + key.size(), std::to_address(text.end()),
                    number);
  return number;
}

/// The number of frames that ImageJ's or tifffile's description puts after one directory, or 0.
std::uint64_t announced_frames(const Handle& tiff) {
  const char* text = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &text) == 0 || text == nullptr) return 0;
  const std::string_view description = text;
  if (description.starts_with("ImageJ=")) return number_after(description, "\nimages=");
  const std::string_view shape = description.substr(0, description.find(']'));
  const bool is_truncated = description.find(R"("truncated": true)") != std::string_view::npos;
  return is_truncated && std::ranges::count(shape, ',') == 2 ? number_after(shape, R"("shape": [)")
                                                             : 0;
}

/// A handle serves one thread at a time, so each thread that decodes borrows one of these.
struct Decoder {
  explicit Decoder(const Path& path) : tiff(path) {}

  void go_to(std::uint64_t directory) {
    if (TIFFCurrentDirOffset(tiff.get()) == directory) return;
    if (TIFFSetSubDirectory(tiff.get(), directory) == 0) tiff.check(false);
    tiff.clear();
  }

  Handle tiff;
  std::vector<std::byte> block;
};

class Reader final : public Stack {
 public:
  explicit Reader(const Path& path) : file_(File::open(path)) {
    info_.format = "TIFF";
    info_.files = {path};
    auto decoder = decoders_.take(path);
    Handle& tiff = decoder->tiff;
    swapped_ = TIFFIsByteSwapped(tiff.get()) != 0;
    const std::uint64_t announced = announced_frames(tiff);
    list_pages(tiff);
    info_.set_shape(path, std::max<std::uint64_t>(pages_.size(), announced), info_.size.height,
                    info_.size.width);
    if (announced > pages_.size()) {
      // ImageJ gives a stack of over 4 GB one directory, with the frames one after another.
      const std::uint64_t start = pages_.size() == 1 ? pages_.front().plain.value_or(0) : 0;
      tiff.check(start != 0);
      file_.require_size(start + (announced * info_.stored_bytes()));
      while (pages_.size() < announced)
        pages_.push_back({0, start + (pages_.size() * info_.stored_bytes())});
    }
    decoders_.give_back(std::move(decoder));
  }

  void read(int frame, std::span<std::byte> samples) override {
    const Place place = pages_.at(frame);
    if (place.plain) return read_plain(file_, *place.plain, swapped_, samples);
    auto decoder = decoders_.take(file_.path());
    decoder->go_to(place.directory);
    const Page page(decoder->tiff);
    decoder->tiff.check(page.size == info_.size && page.type == info_.type);
    read_converted(samples,
                   [&](std::span<std::byte> stored) { page.decode(stored, decoder->block); });
    decoders_.give_back(std::move(decoder));
  }

 private:
  struct Place {
    std::uint64_t directory;
    std::optional<std::uint64_t> plain;
  };

  void list_pages(Handle& tiff) {
    while (pages_.size() <= kMaxViews) {
      const bool is_thumbnail =
          (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
      if (!is_thumbnail) add_page(tiff);
      if (TIFFLastDirectory(tiff.get()) != 0) return file_.require_size(directory_end(tiff));
      if (TIFFReadDirectory(tiff.get()) == 0) tiff.check(false);
      tiff.clear();
    }
  }

  /// libtiff takes a directory whose link to the next is cut off for the last one.
  [[nodiscard]] std::uint64_t directory_end(const Handle& tiff) const {
    const bool big = TIFFIsBigTIFF(tiff.get()) != 0;
    const std::uint64_t start = TIFFCurrentDirOffset(tiff.get());
    std::uint64_t entries = 0;
    const auto count = std::as_writable_bytes(std::span(&entries, 1)).first(big ? 8 : 2);
    file_.read(start, count);
    if (swapped_) std::ranges::reverse(count);
    return start + count.size() + (entries * (big ? 20 : 12)) + (big ? 8 : 4);
  }

  void add_page(const Handle& handle) {
    const Page page(handle);
    if (pages_.empty()) {
      info_.size = page.size;
      info_.type = page.type;
      if (page.bits % 8 != 0)
        info_.top = top_of(page.bits, kind_of(page.type) == NumberKind::signed_integer);
    } else if (page.size != info_.size || page.type != info_.type) {
      throw file_error(file_.path(), "page ", pages_.size() + 1, " is ", page.size, ' ',
                       name(page.type), " but the first is ", info_.size, ' ', name(info_.type));
    }
    page.check_stored(file_);
    pages_.push_back({TIFFCurrentDirOffset(handle.get()), page.plain_offset()});
  }

  File file_;
  bool swapped_ = false;
  std::vector<Place> pages_;
  Pool<Decoder> decoders_;
};

}  // namespace

std::unique_ptr<Stack> open(const Path& path, const ReadOptions& /*options*/) {
  return std::make_unique<Reader>(path);
}

}  // namespace tomoprep::tiff
