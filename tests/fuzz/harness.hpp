#pragma once

// What the fuzz targets share. An input may be refused with an BaseError, and in no other way.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "io/disk/file.hpp"

namespace tomoprep::fuzz {

/// Each target defines it.
void try_input(std::string_view input);

/// Ends the process, which has the fuzzer keep the input, unless the promise holds.
void require(bool holds, std::string_view promise);

/// Writes a file in a folder of this process's own.
Path put(const std::string& name, std::string_view bytes);

/// Opens the files as `run` does, and reads some frames. A refusal has to name a file.
void try_stack(std::span<const Path> files);
void try_file(const std::string& name, std::string_view bytes);

}  // namespace tomoprep::fuzz
