#pragma once

#include <memory>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// Opens the files as one stack: their frames end to end, with the darks and flats that any of them
/// holds.
std::unique_ptr<Stack> open_joined(std::vector<Path> files, ReadOptions options);

}  // namespace tomoprep
