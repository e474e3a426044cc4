#pragma once

#include <memory>

#include "pipeline/backend/backend.hpp"

namespace tomoprep {

// These functions need GPU number `device` to be the calling thread's current device.

std::unique_ptr<Executor> make_cuda_executor(const Plan& plan, const ExecutorOptions& options,
                                             int device);
Footprint cuda_memory_need(const Plan& plan, const ExecutorOptions& options);

/// Pins host memory for as long as the returned handle lives. Null if the driver refuses.
std::shared_ptr<void> pin_for_cuda(void* memory, std::size_t bytes, int device);

}  // namespace tomoprep
