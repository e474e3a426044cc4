#pragma once

#include <optional>

#include "kernels/cuda/launch.hpp"

namespace tomoprep::cuda {

/// A kernel with the pass's operations compiled in, if it is one of the common passes.
std::optional<Kernel> prepare_common(const Pass& pass);

}  // namespace tomoprep::cuda
