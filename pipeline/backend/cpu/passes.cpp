#include "pipeline/backend/cpu/passes.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <chrono>

#include "base/parallel.hpp"
#include "base/trace.hpp"
#include "kernels/cpu/survey.hpp"
#include "stages/all.hpp"

namespace tomoprep {

CpuPasses::Kernels::Kernels(const Plan& plan) {
  for (const PlannedPass& planned : plan.passes) {
    const Pass& pass = planned.pass;
    const auto prepare = [&]<class Pattern>(const Pattern& pattern) {
      if constexpr (std::is_same_v<Pattern, CustomPass>) {
        return cpu::Kernel();
      } else {
        return cpu::prepare(pass, pattern);
      }
    };
    passes.push_back(
        {pass, std::visit(prepare, pass.pattern), planned.work(), plan.pass_name(passes.size())});
    for (const cpu::Kernel* phase = &passes.back().kernel; phase != nullptr;
         phase = phase->before.get()) {
      tasks = std::max(tasks, phase->tasks);
      scratch_floats =
          std::max(scratch_floats, round_up<std::size_t>(phase->scratch, kRowAlignment));
    }
  }
}

CpuPasses::CpuPasses(const Plan& plan, CpuThreads& threads, int launch_views)
    : threads_(threads),
      kernels_(plan),
      partials_(kernels_.tasks * launch_views),
      unpacking_(plan.unpacking),
      survey_(plan.survey.kernel),
      functions_(plan.functions),
      work_(launch_views),
      counts_(launch_views),
      view_bytes_(plan.view_bytes),
      pass_ms_(plan.passes.size()),
      fixed_(allocate_host(plan.fixed_bytes)),
      own_(allocate_host(plan.view_bytes * launch_views)),
      scratch_(allocate_host(sizeof(float) * kernels_.scratch_floats * threads.count())) {
  load(plan);
}

std::size_t CpuPasses::bytes_for(const Plan& plan, int threads, int launch_views) {
  const Kernels kernels(plan);
  std::size_t bytes = plan.fixed_bytes +
                      ((plan.view_bytes + (sizeof(Partial) * kernels.tasks)) * launch_views) +
                      (sizeof(float) * kernels.scratch_floats * threads);
  for (const Prepared& pass : kernels.passes) bytes += pass.kernel.own_bytes;
  return bytes;
}

void CpuPasses::load(const Plan& plan) {
  for (const Constant& constant : plan.constants) {
    threads_.run([&] {
      in_blocks(constant.bytes.size(), [&](std::size_t begin, std::size_t end) {
        std::copy_n(&constant.bytes[begin], end - begin, fixed_.get() + constant.offset + begin);
      });
    });
  }
}

void CpuPasses::feed(std::size_t view, const Feed& feed, const std::byte* values) {
  std::copy_n(values, feed.bytes, memory(view).own + feed.offset);
}

void CpuPasses::take_in(Work& work, std::size_t view) {
  if (View& own = work.view; unpacking_) {
    const trace::Range range("unpack");
    tbb::parallel_for(0, unpacking_.size.height, [&](int y) {
      unpack_row(unpacking_.packing, own.input + (static_cast<std::size_t>(y) * own.input_pitch),
                 unpacking_.row(memory(view), y), unpacking_.size.width);
    });
    unpacking_.redirect(own, memory(view));
  }
  const trace::Range range("survey");
  static_cast<ViewCounts&>(counts_[view]) = {};
  cpu::take_survey(survey_, work.view, memory(view), counts_[view].survey);
}

void CpuPasses::call(const Pass& pass, const CustomPass& custom, std::span<const Work> work) const {
  std::array<CustomView, kMaxLaunchViews> views;
  std::ranges::transform(work, views.begin(), &Work::custom_view);
  CustomCall call = pass.custom_call(memory(0), view_bytes_, static_cast<int>(work.size()));
  call.views = views.data();
  functions_[custom.function].call(call);
}

std::span<const ViewReadings> CpuPasses::run(std::span<const Work> given, std::byte* volume) {
  volume_ = volume;
  const std::span work = std::span(work_).first(given.size());
  std::ranges::copy(given, work.begin());
  threads_.run([&] {
    for (std::size_t view = 0; view < work.size(); ++view) take_in(work[view], view);
    trace::Sequence stages;
    for (std::size_t i = 0; i < kernels_.passes.size(); ++i) {
      const auto& [pass, kernel, of_stages, name] = kernels_.passes[i];
      stages.enter(of_stages);
      const trace::Range range(name.c_str());
      const auto begin = std::chrono::steady_clock::now();
      // A task takes its pixels through all views while their maps are in the cache. A kernel with
      // several phases goes view by view, as its phases may share memory that holds only one view.
      const std::size_t step = pass.reads_maps() && !kernel.before ? work.size() : 1;
      if (const auto* custom = std::get_if<CustomPass>(&pass.pattern)) {
        call(pass, *custom, work);
      } else {
        for (std::size_t view = 0; view < work.size(); view += step)
          run_pass(pass, kernel, work, view, view + step);
      }
      pass_ms_[i] =
          (std::chrono::steady_clock::now() - begin) / std::chrono::duration<double, std::milli>(1);
    }
  });
  return std::span(counts_).first(work.size());
}

PlanMemory CpuPasses::memory(std::size_t view) const {
  return {fixed_.get(), own_.get() + (view * view_bytes_)};
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a pass has phases.
void CpuPasses::run_pass(const Pass& pass, const cpu::Kernel& kernel, std::span<const Work> work,
                         std::size_t first, std::size_t end) {
  if (kernel.before) run_pass(pass, *kernel.before, work, first, end);
  tbb::parallel_for(0, kernel.tasks, [&](int index) {
    float* scratch = reinterpret_cast<float*>(scratch_.get()) +
                     (kernels_.scratch_floats * tbb::this_task_arena::current_thread_index());
    for (std::size_t view = first; view < end; ++view) {
      View own = work[view].view;
      own.counts = &counts_[view];
      own.projection = &work[view].projection;
      if (volume_ != nullptr) own.output = volume_;
      cpu::Task task(pass, own, memory(view), cpu::apply_chain<stages::Ops>, scratch);
      kernel.run(task, index);
      partials_[(view * kernel.tasks) + index] = {task.counts(), task.moments()};
    }
  });

  for (std::size_t view = first; view < end; ++view) {
    Moments moments;
    for (const Partial& partial : std::span(partials_).subspan(view * kernel.tasks, kernel.tasks)) {
      counts_[view] += partial.counts;
      moments = moments + partial.moments;
    }
    if (pass.output.measure) *memory(view).at(pass.output.measure.result) = moments.statistics();
  }
}

}  // namespace tomoprep
