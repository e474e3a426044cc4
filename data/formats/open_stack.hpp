#pragma once

#include <memory>
#include <span>

#include "data/formats/formats.hpp"

namespace tomoprep {

/// The files of the one stack that a folder holds, in order. DICOM is looked for in its subfolders
/// too. Throws SeveralStacks where there is a choice.
std::vector<Path> list_frames(const Path& folder, const ReadOptions& options,
                              std::span<const Path> excluded, const Warn& warn);

/// One stack from files and folders, in the order given. `excluded` files are passed over where a
/// folder holds them.
std::unique_ptr<Stack> open_stack(std::span<const Path> inputs, const ReadOptions& options,
                                  std::span<const Path> excluded, const Warn& warn);

}  // namespace tomoprep
