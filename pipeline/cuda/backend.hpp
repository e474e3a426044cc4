#pragma once

#include <memory>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// Throws DeviceError, with the cause, unless this build's kernels run on that device.
std::unique_ptr<Backend> open_cuda_backend(const BackendOptions& options);

}  // namespace tomoprep
