#pragma once

#include <span>
#include <vector>

#include "data/formats/file.hpp"

namespace tomoprep {

/// The image files of a folder that make one stack, in the numeric order of their names.
///
/// Hidden files, files that are no images, and `excluded` ones are passed over. Images that do not
/// belong to the numbered series are left out with a warning; several series are a UsageError.
std::vector<Path> list_frames(const Path& folder, std::span<const Path> excluded, const Warn& warn);

}  // namespace tomoprep
