#pragma once

#include <memory>

#include "pipeline/backend/backend.hpp"

namespace tomoprep {

// For all of these, GPU number `device` must be the calling thread's current one.

std::unique_ptr<Executor> make_cuda_executor(const Plan& plan, const ExecutorOptions& options,
                                             int device);
Footprint cuda_memory_need(const Plan& plan, const ExecutorOptions& options);

/// As ComputeBackend::pin().
std::shared_ptr<void> pin_for_cuda(void* memory, std::size_t bytes, int device);

}  // namespace tomoprep
