#include "pipeline/cpu/passes.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <chrono>

#include "data/parallel.hpp"
#include "data/trace.hpp"
#include "stages/all.hpp"

namespace tomoprep {

CpuPasses::Kernels::Kernels(const Plan& plan) {
  for (const PlannedPass& planned : plan.passes) {
    const Pass& pass = planned.pass;
    const auto prepare = [&](const auto& core) { return cpu::prepare(pass, core); };
    passes.push_back(
        {pass, std::visit(prepare, pass.core), planned.work(), plan.pass_name(passes.size())});
    for (const cpu::Kernel* phase = &passes.back().kernel; phase != nullptr;
         phase = phase->before.get()) {
      tasks = std::max(tasks, phase->tasks);
      scratch_floats =
          std::max(scratch_floats, round_up<std::size_t>(phase->scratch, kRowAlignment));
    }
  }
}

CpuPasses::CpuPasses(const Plan& plan, tbb::task_arena& arena)
    : arena_(arena),
      kernels_(plan),
      partials_(kernels_.tasks),
      pass_ms_(plan.passes.size()),
      fixed_(allocate_host(plan.fixed_bytes)),
      own_(allocate_host(plan.view_bytes)),
      scratch_(allocate_host(sizeof(float) * kernels_.scratch_floats * arena.max_concurrency())) {
  load(plan);
}

std::size_t CpuPasses::bytes_for(const Plan& plan, int threads) {
  const Kernels kernels(plan);
  std::size_t bytes = plan.fixed_bytes + plan.view_bytes + (sizeof(Partial) * kernels.tasks) +
                      (sizeof(float) * kernels.scratch_floats * threads);
  for (const Prepared& pass : kernels.passes) bytes += pass.kernel.own_bytes;
  return bytes;
}

void CpuPasses::load(const Plan& plan) {
  for (const Constant& constant : plan.constants) {
    arena_.execute([&] {
      in_blocks(constant.bytes.size(), [&](std::size_t begin, std::size_t end) {
        std::copy_n(&constant.bytes[begin], end - begin, fixed_.get() + constant.offset + begin);
      });
    });
  }
}

void CpuPasses::feed(const Feed& feed, const Sweep& sweep, int index) {
  feed.fill(sweep, index, {own_.get() + feed.offset, feed.bytes});
}

Counts CpuPasses::run(const View& view) {
  Counts counts;
  arena_.execute([&] {
    trace::Sequence stages;
    for (std::size_t i = 0; i < kernels_.passes.size(); ++i) {
      const Prepared& prepared = kernels_.passes[i];
      stages.enter(prepared.stages);
      const trace::Range range(prepared.name.c_str());
      const auto begin = std::chrono::steady_clock::now();
      counts += run_pass(prepared.pass, prepared.kernel, view);
      pass_ms_[i] =
          (std::chrono::steady_clock::now() - begin) / std::chrono::duration<double, std::milli>(1);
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
                     (kernels_.scratch_floats * tbb::this_task_arena::current_thread_index());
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
