#include <algorithm>
#include <cmath>

#include "base/pool.hpp"
#include "io/formats/tiff/description.hpp"
#include "io/formats/tiff/page.hpp"

namespace tomoprep::tiff {
namespace {

Description description_of(const Handle& tiff) {
  const char* text = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &text);
  return Description(text == nullptr ? "" : text);
}

/// Whether a page is at most half as wide and high as another, which makes it a thumbnail even if
/// it is not flagged as one.
bool is_thumbnail_of(std::uint64_t width, std::uint64_t height, std::uint64_t full_width,
                     std::uint64_t full_height) {
  return 2 * width <= full_width + 1 && 2 * height <= full_height + 1 && width < full_width &&
         height < full_height;
}

/// A stack with ImageJ's calibration applied. That is how ImageJ stores signed 16-bit values.
class Calibrated final : public Stack {
 public:
  Calibrated(std::unique_ptr<Stack> stored, Description::Line line)
      : stored_(std::move(stored)), line_(line) {
    info_ = stored_->info();
    const bool is_signed = info_.type == DType::uint16 && line.offset == -32768 && line.slope == 1;
    const double top = info_.top.value_or(top_of(info_.type));
    info_.top = line.slope > 0 ? std::optional<double>(value_of(top)) : std::nullopt;
    info_.type = is_signed ? DType::int16 : DType::float32;
    info_.is_revised = true;
  }

  void read(int frame, std::span<std::byte> samples) override {
    if (info_.type == DType::int16) {
      stored_->read(frame, samples);
      for (std::size_t high = 1; high < samples.size(); high += 2) samples[high] ^= std::byte{0x80};
      return;
    }
    std::ranges::transform(stored_->read_frame(frame).pixels,
                           reinterpret_cast<float*>(samples.data()),
                           [&](float stored) { return value_of(stored); });
  }

 private:
  [[nodiscard]] float value_of(double stored) const {
    return static_cast<float>(line_.offset + (line_.slope * stored));
  }

  std::unique_ptr<Stack> stored_;
  Description::Line line_;
};

/// A TIFF handle with its scratch buffer. A handle serves one thread at a time, so each decoding
/// thread borrows a Decoder.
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
    const Description description = description_of(tiff);
    const std::uint64_t announced = description.announced_frames();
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
    info_.channels = description.channels(info_.frames);
    const double first_image = description.ome_frames();
    if (first_image > info_.frames)
      throw file_error(path, "has ", counted(info_.frames, "page"), " but its OME header lists ",
                       first_image, "; it may be cut short");
    if (first_image > 0 && first_image < info_.frames && description.has_several_images())
      info_.mixture = concat("holds several OME images, the first of ", first_image,
                             " frames; take one with --select");
    if (kind_of(info_.type) != NumberKind::real) calibration = description.calibration();
    if (calibration.is_curve)
      info_.warnings.push_back(path.string() +
                               ": has a curve of ImageJ's for its values, which is not applied");
    if (smaller_pages_ > 0)
      info_.warnings.push_back(concat(path.string(), ": ", counted(smaller_pages_, "smaller page"),
                                      " left out, as thumbnails"));
  }

  Description::Line calibration;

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

  /// The file offset at which the current directory ends. It is checked against the file's size, as
  /// libtiff mistakes a directory whose link to the next is cut off for the last one.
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
    const auto width = handle.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    const auto height = handle.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    if (is_thumbnail_of(width, height, info_.size.width, info_.size.height)) {
      // A small page of the frames' bit depth might be a binned frame, so count it for a warning.
      if (handle.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 8 * size_of(info_.type))
        ++smaller_pages_;
      return;
    }
    const Page page(handle);
    if (is_thumbnail_of(info_.size.width, info_.size.height, width, height)) {
      if (page.type == info_.type) smaller_pages_ += pages_.size();
      pages_.clear();
      info_.top.reset();
    }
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
  std::size_t smaller_pages_ = 0;
  std::vector<Place> pages_;
  Pool<Decoder> decoders_;
};

}  // namespace

std::unique_ptr<Stack> open(const Path& path, const ReadOptions& /*options*/) {
  auto reader = std::make_unique<Reader>(path);
  const Description::Line line = reader->calibration;
  if (line.offset == 0 && line.slope == 1) return reader;
  return std::make_unique<Calibrated>(std::move(reader), line);
}

}  // namespace tomoprep::tiff
