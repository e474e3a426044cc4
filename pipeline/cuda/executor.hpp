#pragma once

#include <memory>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// `device` must be the calling thread's current one.
std::unique_ptr<Executor> make_cuda_executor(Plan plan, const ExecutorOptions& options, int device);

}  // namespace tomoprep
