#include "data/formats/png.hpp"

#include <png.h>

namespace tomoprep {

void write_png(const Path& path, const Raster<std::uint8_t>& picture) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.size.width;
  image.height = picture.size.height;
  image.format = PNG_FORMAT_GRAY;
  if (png_image_write_to_file(&image, path.c_str(), 0, picture.pixels.data(), 0, nullptr) == 0) {
    throw file_error(path, "cannot write it: ", image.message);
  }
}

}  // namespace tomoprep
