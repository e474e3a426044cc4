#pragma once

#include <tbb/task_arena.h>

#include <memory>

#include "pipeline/backend.hpp"

namespace tomoprep {

std::unique_ptr<Executor> make_cpu_executor(Plan plan, const ExecutorOptions& options,
                                            tbb::task_arena& arena);

}  // namespace tomoprep
