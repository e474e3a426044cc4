#pragma once

#include <stop_token>
#include <string>

#include "data/formats/file.hpp"

namespace tomoprep {

/// The XXH3 128-bit hash of a file's bytes, as `xxh128sum` prints it. Throws Interrupted once a
/// stop is requested.
std::string hash_file(const Path& path, const std::stop_token& stop = {});

}  // namespace tomoprep
