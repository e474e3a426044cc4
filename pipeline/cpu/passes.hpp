#pragma once

#include <tbb/task_arena.h>

#include <vector>

#include "kernels/cpu/task.hpp"
#include "pipeline/cpu/host_memory.hpp"
#include "pipeline/plan.hpp"

namespace tomoprep {

/// A plan's passes with their memory. Each pass of a view is spread over the arena's threads.
class CpuPasses {
 public:
  /// `plan` must outlive this, but not its constants.
  CpuPasses(const Plan& plan, tbb::task_arena& arena);

  Counts run(const View& view);

 private:
  struct Partial {
    Counts counts;
    Moments moments;
  };

  Counts run_pass(const Pass& pass, const cpu::Kernel& kernel, const View& view);

  const Plan& plan_;
  tbb::task_arena& arena_;
  std::vector<cpu::Kernel> kernels_;
  std::vector<Partial> partials_;  ///< One for each task.
  HostMemory fixed_;
  HostMemory own_;
  HostMemory scratch_;
  std::size_t scratch_floats_ = 0;  ///< For each thread.
};

}  // namespace tomoprep
