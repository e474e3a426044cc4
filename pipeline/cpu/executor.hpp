#pragma once

#include <tbb/task_arena.h>

#include <memory>
#include <mutex>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// What a back end's executors share. A view takes all the threads, so they have them in turn.
struct CpuThreads {
  explicit CpuThreads(int count) : arena(count) {}

  tbb::task_arena arena;
  std::mutex busy;
};

std::unique_ptr<Executor> make_cpu_executor(const Plan& plan, const ExecutorOptions& options,
                                            CpuThreads& threads);
MemoryNeed cpu_memory_need(const Plan& plan, const ExecutorOptions& options, int threads);

}  // namespace tomoprep
