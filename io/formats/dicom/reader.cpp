#include <algorithm>
#include <cmath>
#include <cstring>

#include "io/formats/dicom/compressed.hpp"
#include "io/formats/dicom/writer.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/inflater.hpp"

namespace tomoprep {
namespace dicom {
namespace {

DType type_of(const Layout& layout) {
  const NumberKind kind =
      layout.is_signed ? NumberKind::signed_integer : NumberKind::unsigned_integer;
  return dtype_of(kind, layout.sample_bytes()).value_or(DType::uint8);
}

/// Clears the bits around the stored ones, which may hold overlays, and extends the sign.
template <class T>
void keep_stored_bits(const Layout& layout, std::span<std::byte> samples) {
  const int shift = layout.high_bit + 1 - layout.bits_stored;
  const auto mask = static_cast<T>((std::uint64_t{1} << layout.bits_stored) - 1);
  const auto sign = static_cast<T>(layout.is_signed ? 1U << (layout.bits_stored - 1) : 0);
  std::byte* const bytes = samples.data();
  for (std::size_t at = 0; at < samples.size(); at += sizeof(T)) {
    T sample = 0;
    std::memcpy(&sample, bytes + at, sizeof(T));
    sample = static_cast<T>((((sample >> shift) & mask) ^ sign) - sign);
    std::memcpy(bytes + at, &sample, sizeof(T));
  }
}

std::vector<std::byte> interleaved(std::span<const std::byte> planes, const Layout& layout) {
  std::vector<std::byte> pixels(planes.size());
  const std::size_t bytes = layout.sample_bytes();
  const std::size_t count = layout.size.pixels();
  for (std::size_t i = 0; i < count * layout.channels; ++i)
    std::copy_n(&planes[i * bytes], bytes,
                &pixels[((i % count * layout.channels) + (i / count)) * bytes]);
  return pixels;
}

bool rescales(const View& view) { return view.slope != 1 || view.intercept != 0; }

/// One file's frames, as the integers that it stores.
class Pixels {
 public:
  explicit Pixels(const Instance& image) : image_(image), layout_(image.layout) {
    if (layout_.coding == Coding::deflated) {
      inflater_ = std::make_unique<Inflater>(image.path, layout_.deflated_from, false);
    } else if (layout_.coding != Coding::plain) {
      fragments_ = find_fragments(image);
    }
  }

  void read(int frame, std::span<std::byte> stored) const {
    if (layout_.channels == 1) {
      read_channels(frame, stored);
    } else {
      std::vector<std::byte> colour(layout_.frame_bytes());
      read_channels(frame, colour);
      if (layout_.planar && fragments_.empty()) colour = interleaved(colour, layout_);
      take_grey(image_.path, colour, layout_.channels, layout_.sample_bytes(), stored);
    }
    if (layout_.big_endian) swap_byte_order(type_of(layout_), stored);
    if (layout_.bits_stored == layout_.bits_allocated) return;
    if (layout_.bits_allocated == 8) keep_stored_bits<std::uint8_t>(layout_, stored);
    if (layout_.bits_allocated == 16) keep_stored_bits<std::uint16_t>(layout_, stored);
    if (layout_.bits_allocated == 32) keep_stored_bits<std::uint32_t>(layout_, stored);
  }

 private:
  void read_channels(int frame, std::span<std::byte> bytes) const {
    if (inflater_) return inflater_->read_frame(layout_.offset, frame, image_.frames, bytes);
    if (!fragments_.empty()) return decode(image_, fragments_[frame], bytes);
    File::open(image_.path).read(layout_.offset + (bytes.size() * frame), bytes);
  }

  const Instance& image_;
  const Layout& layout_;
  std::unique_ptr<Inflater> inflater_;
  std::vector<std::vector<Fragment>> fragments_;
};

class Reader final : public Stack {
 public:
  Reader(std::span<const Path> files, const ReadOptions& options) {
    info_.format = "DICOM";
    info_.files.assign(files.begin(), files.end());
    images_.reserve(files.size());  // `pixels_` holds references into `images_`.
    for (const Path& file : files) {
      options.before_open(file);
      add(images_.emplace_back(read_header(file)));
    }
    interpret(images_, info_);
    info_.decodes_slowly = images_.front().layout.coding != Coding::plain;
  }

  void read(int frame, std::span<std::byte> samples) override {
    if (!info_.refusal.empty()) throw DataError(info_.refusal);
    const auto part = std::ranges::upper_bound(starts_, frame) - starts_.begin() - 1;
    const Instance& image = images_[part];
    const int own = frame - starts_[part];
    if (info_.type != DType::float32) {
      return read_converted(samples,
                            [&](std::span<std::byte> stored) { pixels_[part].read(own, stored); });
    }
    std::vector<std::byte> stored(info_.size.pixels() * image.layout.sample_bytes());
    pixels_[part].read(own, stored);
    const std::span values(reinterpret_cast<float*>(samples.data()), info_.size.pixels());
    to_float(type_of(image.layout), stored.data(), values);
    // Padding takes the first view's scale, so that one range of values marks it in all views.
    const auto [low, high] = image.padding.value_or(std::array{1.0, 0.0});
    for (float& value : values) {
      const View& scale = value >= low && value <= high ? images_[0].views[0] : image.views[own];
      value = static_cast<float>((value * scale.slope) + scale.intercept);
    }
  }

 private:
  void add(const Instance& image) {
    if (!image.problem.empty()) throw DataError(image.problem);
    const Layout& layout = image.layout;
    if (starts_.empty()) {
      info_.type = type_of(layout);
    } else if (layout.size != info_.size) {
      throw file_error(image.path, "is ", layout.size, " but ", info_.files.front().string(),
                       " is ", info_.size, "; a stack's frames must have one size");
    }
    if (type_of(layout) != info_.type || std::ranges::any_of(image.views, rescales))
      info_.type = DType::float32;
    starts_.push_back(info_.frames);
    info_.set_shape(image.path, static_cast<std::uint64_t>(info_.frames) + image.frames,
                    layout.size.height, layout.size.width);
    pixels_.emplace_back(image);

    const double top = top_of(layout.bits_stored, layout.is_signed);
    for (const View& view : image.views) {
      if (view.slope < 0) continue;
      const double rescaled = static_cast<float>((top * view.slope) + view.intercept);
      info_.top = std::min(info_.top.value_or(Range::kLargest), rescaled);
    }
  }

  std::vector<Instance> images_;
  std::vector<Pixels> pixels_;
  std::vector<int> starts_;  ///< Each file's first frame.
};

bool recognizes(const File& file) {
  using namespace std::string_view_literals;
  const std::string start = file.read_text(0, 512);
  if (start.size() >= 132 && start.substr(128, 4) == "DICM") return true;
  // Old archives leave the preamble out, and start with group 2 or 8.
  return (start.starts_with("\x02\0"sv) || start.starts_with("\x08\0"sv)) &&
         start.find("1.2.840.10008.") != std::string::npos;
}

}  // namespace

std::unique_ptr<Stack> open(std::span<const Path> files, const ReadOptions& options) {
  return std::make_unique<Reader>(files, options);
}

}  // namespace dicom

Format dicom_format() {
  return {
      "DICOM",
      {".dcm", ".dicom", ".ima"},
      dicom::recognizes,
      [](const Path& path, const ReadOptions& options) { return dicom::open({&path, 1}, options); },
      dicom::create_volume,
      false};
}

}  // namespace tomoprep
