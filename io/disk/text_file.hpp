#pragma once

#include <string>
#include <string_view>

#include "io/disk/file.hpp"

namespace tomoprep {

/// A whole configuration or list, as UTF-8 with no byte-order mark. It may be stored as UTF-16, and
/// may come from a pipe.
std::string read_text_file(const Path& path);

void write_text_file(const Path& path, std::string_view text);

}  // namespace tomoprep
