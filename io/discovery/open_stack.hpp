#pragma once

#include <memory>
#include <span>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// One stack from files, folders and patterns, in the order given. `excluded` files are passed over
/// where a folder holds them. Throws SeveralStacks where a folder leaves a choice.
std::unique_ptr<Stack> open_stack(std::span<const Path> inputs, const ReadOptions& options,
                                  std::span<const Path> excluded, const Warn& warn);

}  // namespace tomoprep
