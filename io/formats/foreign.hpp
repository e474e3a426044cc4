#pragma once

#include <string>

#include "io/disk/file.hpp"

namespace tomoprep {

/// For a well-known format that tomoprep does not read: "is FITS, which ...", with the way round
/// it. Empty for any other file.
std::string foreign_format(const Path& file);

}  // namespace tomoprep
