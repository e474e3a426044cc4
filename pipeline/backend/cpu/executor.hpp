#pragma once

#include <memory>

#include "pipeline/backend/backend.hpp"
#include "pipeline/backend/cpu/threads.hpp"

namespace tomoprep {

std::unique_ptr<Executor> make_cpu_executor(const Plan& plan, const ExecutorOptions& options,
                                            CpuThreads& threads);
Footprint cpu_memory_need(const Plan& plan, const ExecutorOptions& options, int threads);

}  // namespace tomoprep
