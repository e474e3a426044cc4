#pragma once

#include <memory>
#include <span>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// Opens one stack from files, folders and patterns, in the order given. `excluded` files are
/// skipped in folders and patterns. Throws SeveralStacks if a folder holds more than one stack.
std::unique_ptr<Stack> open_stack(std::span<const Path> inputs, const ReadOptions& options,
                                  std::span<const Path> excluded, const Warn& warn);

}  // namespace tomoprep
