#include "io/formats/png.hpp"

#include <png.h>

#include <new>

#include "io/formats/formats.hpp"
#include "io/formats/inflater.hpp"

namespace tomoprep {
namespace {

/// Decodes a PNG file once, giving values as they are stored: no gamma, and no alpha.
class Decoder {
 public:
  explicit Decoder(const Path& path) : file_(File::open(path)) {
    state_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](auto, auto) {});
    state_.info = png_create_info_struct(state_.png);
    if (state_.info == nullptr) throw std::bad_alloc();
    png_set_read_fn(state_.png, this, fill);
    png_read_info(state_.png, state_.info);
    bits_ = png_get_bit_depth(state_.png, state_.info);
    static_cast<void>(describe());  // Check the size limits before the file's length.
    file_.require_size(png_get_rowbytes(state_.png, state_.info) *
                       png_get_image_height(state_.png, state_.info) / kMostDeflation);
    if (png_get_color_type(state_.png, state_.info) == PNG_COLOR_TYPE_PALETTE) {
      png_set_palette_to_rgb(state_.png);
      bits_ = 8;
    }
    png_set_packing(state_.png);
    png_set_strip_alpha(state_.png);
    png_set_swap(state_.png);
    png_set_interlace_handling(state_.png);
  }

  [[nodiscard]] StackInfo describe() const {
    StackInfo info;
    info.format = "PNG";
    info.files = {file_.path()};
    info.set_shape(file_.path(), 1, png_get_image_height(state_.png, state_.info),
                   png_get_image_width(state_.png, state_.info));
    info.type = bits_ == 16 ? DType::uint16 : DType::uint8;
    if (bits_ < 8) info.top = (1 << bits_) - 1;
    return info;
  }

  void decode(std::span<std::byte> samples) {
    const StackInfo info = describe();
    if (info.stored_bytes() != samples.size())
      throw file_error(file_.path(), "changed while it was being read");
    png_read_update_info(state_.png, state_.info);
    const std::size_t channels = png_get_channels(state_.png, state_.info);
    std::vector<std::byte> colour(channels > 1 ? samples.size() * channels : 0);
    const std::span<std::byte> to = colour.empty() ? samples : colour;
    std::vector<png_bytep> rows(info.size.height);
    for (std::size_t y = 0; y < rows.size(); ++y)
      rows[y] = reinterpret_cast<png_bytep>(&to[y * (to.size() / rows.size())]);
    png_read_image(state_.png, rows.data());
    png_read_end(state_.png, nullptr);
    if (!colour.empty()) take_grey(file_.path(), colour, channels, size_of(info.type), samples);
  }

 private:
  struct State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { png_destroy_read_struct(&png, &info, nullptr); }

    png_structp png = nullptr;
    png_infop info = nullptr;
  };

  // libpng requires only that its callbacks do not return on failure, so they throw through it.
  static void fail(png_structp png, const char* cause) {
    throw file_error(static_cast<Decoder*>(png_get_error_ptr(png))->file_.path(), "is damaged (",
                     cause, "); copy it again");
  }
  static void fill(png_structp png, png_bytep bytes, std::size_t count) {
    Decoder& self = *static_cast<Decoder*>(png_get_io_ptr(png));
    self.file_.read(self.offset_, std::as_writable_bytes(std::span(bytes, count)));
    self.offset_ += count;
  }

  File file_;
  std::uint64_t offset_ = 0;
  State state_;
  int bits_ = 0;
};

class PngStack final : public Stack {
 public:
  explicit PngStack(const Path& path) { info_ = Decoder(path).describe(); }

  void read(int /*frame*/, std::span<std::byte> samples) override {
    Decoder(info_.files.front()).decode(samples);
  }
};

}  // namespace

Format png_format() {
  return {"PNG",
          {".png"},
          [](const File& file) { return file.read_text(0, 8) == "\x89PNG\r\n\x1a\n"; },
          [](const Path& path, const ReadOptions&) -> std::unique_ptr<Stack> {
            return std::make_unique<PngStack>(path);
          }};
}

std::string encode_png(const Raster<std::uint8_t>& picture) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.size.width;
  image.height = picture.size.height;
  image.format = PNG_FORMAT_GRAY;
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(length, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &length, 0, picture.pixels.data(), 0,
                                nullptr) == 0) {
    throw DataError("a picture cannot be encoded: ", image.message);
  }
  bytes.resize(length);
  return bytes;
}

void write_png(const Path& path, const Raster<std::uint8_t>& picture) {
  const std::string bytes = encode_png(picture);
  File::create(path).write(0, std::as_bytes(std::span(bytes)));
}

}  // namespace tomoprep
