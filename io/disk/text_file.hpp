#pragma once

#include <string>
#include <string_view>

#include "io/disk/file.hpp"

namespace tomoprep {

/// Reads a whole configuration or list, and returns it as UTF-8 with no byte-order mark. The file
/// may be UTF-16, and may be a pipe.
std::string read_text_file(const Path& path);

void write_text_file(const Path& path, std::string_view text);

}  // namespace tomoprep
