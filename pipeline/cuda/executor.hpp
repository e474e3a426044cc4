#pragma once

#include <memory>

#include "pipeline/backend.hpp"
#include "pipeline/cuda/gpu.hpp"

namespace tomoprep {

/// `gpu` must be the calling thread's current one.
std::unique_ptr<Executor> make_cuda_executor(Plan plan, const ExecutorOptions& options, Gpu gpu);

}  // namespace tomoprep
