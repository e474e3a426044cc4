#include "pipeline/cpu/passes.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "data/parallel.hpp"
#include "stages/all.hpp"

namespace tomoprep {

CpuPasses::CpuPasses(const Plan& plan, tbb::task_arena& arena)
    : plan_(plan),
      arena_(arena),
      fixed_(allocate_host(plan.fixed_bytes)),
      own_(allocate_host(plan.view_bytes)) {
  for (const Constant& constant : plan.constants) {
    arena.execute([&] {
      in_blocks(constant.bytes.size(), [&](std::size_t begin, std::size_t end) {
        std::copy_n(&constant.bytes[begin], end - begin, fixed_.get() + constant.offset + begin);
      });
    });
  }
  for (const PlannedPass& planned : plan.passes) {
    const Pass& pass = planned.pass;
    const cpu::Kernel& kernel = kernels_.emplace_back(
        std::visit([&](const auto& core) { return cpu::prepare(pass, core); }, pass.core));
    for (const cpu::Kernel* phase = &kernel; phase != nullptr; phase = phase->before.get()) {
      partials_.resize(std::max<std::size_t>(partials_.size(), phase->tasks));
      scratch_floats_ =
          std::max(scratch_floats_, round_up<std::size_t>(phase->scratch, kRowAlignment));
    }
  }
  scratch_ = allocate_host(sizeof(float) * scratch_floats_ * arena.max_concurrency());
}

Counts CpuPasses::run(const View& view) {
  for (const Feed& feed : plan_.feeds)
    feed.fill(view.index, {own_.get() + feed.offset, feed.bytes});
  Counts counts;
  arena_.execute([&] {
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      counts += run_pass(plan_.passes[i].pass, kernels_[i], view);
    }
  });
  return counts;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a pass has phases.
Counts CpuPasses::run_pass(const Pass& pass, const cpu::Kernel& kernel, const View& view) {
  if (kernel.before) run_pass(pass, *kernel.before, view);
  const Memory memory{fixed_.get(), own_.get()};
  tbb::parallel_for(0, kernel.tasks, [&](int index) {
    float* scratch = reinterpret_cast<float*>(scratch_.get()) +
                     (scratch_floats_ * tbb::this_task_arena::current_thread_index());
    cpu::Task task(pass, view, memory, cpu::apply_chain<stages::Ops>, scratch);
    kernel.run(task, index);
    partials_[index] = {task.counts(), task.moments()};
  });

  Partial total;
  for (const Partial& partial : std::span(partials_).first(kernel.tasks)) {
    total.counts += partial.counts;
    total.moments = total.moments + partial.moments;
  }
  if (pass.output.measure) *memory.at(pass.output.measure.result) = total.moments.statistics();
  return total.counts;
}

}  // namespace tomoprep
