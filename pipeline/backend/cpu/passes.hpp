#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/host_memory.hpp"
#include "kernels/cpu/task.hpp"
#include "pipeline/backend/cpu/threads.hpp"
#include "pipeline/backend/executor.hpp"

namespace tomoprep {

/// A plan's passes with their memory. Each pass of a view is spread over the threads.
class CpuPasses {
 public:
  CpuPasses(const Plan& plan, CpuThreads& threads, int launch_views);

  /// The bytes that a CpuPasses would allocate.
  static std::size_t bytes_for(const Plan& plan, int threads, int launch_views);

  void load(const Plan& plan);
  /// Copies a feed to the memory of the next launch's view number `view`.
  void feed(std::size_t view, const Feed& feed, const std::byte* values);
  /// Runs all passes on the views. The returned counts are valid until the next call.
  std::span<const ViewReadings> run(std::span<const Work> given, std::byte* volume);
  /// Each pass's time in the last launch.
  [[nodiscard]] std::span<const double> pass_ms() const { return pass_ms_; }

 private:
  struct Prepared {
    Pass pass;
    cpu::Kernel kernel;
    std::string stages;
    std::string name;
  };

  /// The prepared passes, with the most tasks and scratch that any of their phases needs.
  struct Kernels {
    explicit Kernels(const Plan& plan);

    std::vector<Prepared> passes;
    int tasks = 0;
    std::size_t scratch_floats = 0;  ///< Scratch floats per thread.
  };

  struct Partial {
    Tally<std::uint32_t> counts;
    Moments moments;
  };

  [[nodiscard]] PlanMemory memory(std::size_t view) const;
  /// Unpacks a view's frame if it needs that, and surveys it.
  void take_in(Work& work, std::size_t view);
  void call(const Pass& pass, const CustomPass& custom, std::span<const Work> work) const;
  /// Runs one pass, with any earlier phases, on the launch's views [first, end).
  void run_pass(const Pass& pass, const cpu::Kernel& kernel, std::span<const Work> work,
                std::size_t first, std::size_t end);

  CpuThreads& threads_;
  Kernels kernels_;
  std::vector<Partial> partials_;  ///< Partial sums, one for each view and task.
  Unpacking unpacking_;
  Survey survey_;
  std::vector<CustomFunction> functions_;
  std::vector<Work> work_;  ///< The current launch's, with their frames unpacked.
  std::vector<ViewReadings> counts_;
  std::size_t view_bytes_;
  std::byte* volume_ = nullptr;  ///< The sums that the current launch adds to, if it has slices.
  std::vector<double> pass_ms_;
  HostMemory fixed_;
  HostMemory own_;
  HostMemory scratch_;
};

}  // namespace tomoprep
