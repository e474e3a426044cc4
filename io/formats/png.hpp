#pragma once

#include <cstdint>

#include "data/frame.hpp"
#include "io/disk/file.hpp"

namespace tomoprep {

/// Writes an 8-bit greyscale PNG.
void write_png(const Path& path, const Raster<std::uint8_t>& picture);

}  // namespace tomoprep
