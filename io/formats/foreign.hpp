#pragma once

#include <string>

#include "io/disk/file.hpp"

namespace tomoprep {

/// Names a well-known format that tomoprep does not read, with the remedy: "is FITS, which ...".
/// Empty for any other file.
std::string foreign_format(const Path& file);

}  // namespace tomoprep
