#pragma once

#include <cstdint>

#include "data/frame.hpp"
#include "io/disk/file.hpp"

namespace tomoprep {

/// The bytes of an 8-bit greyscale PNG.
std::string encode_png(const Raster<std::uint8_t>& picture);
void write_png(const Path& path, const Raster<std::uint8_t>& picture);

}  // namespace tomoprep
