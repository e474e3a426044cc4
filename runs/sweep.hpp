#pragma once

// Takes a study's views through its plan, and judges them.

#include <functional>

#include "runs/executor_cache.hpp"
#include "runs/report.hpp"

namespace tomoprep {

struct SweepOptions {
  bool fuse = true;
  bool graph = true;
  double watchdog = kDefaultWatchdog;
  bool has_executor = false;  ///< The cache's current executor runs the plan already.
};

/// Where a study's result goes. All but `begin` are called from several threads at once.
struct SweepSink {
  /// Called before the first view, and again if the sweep starts afresh with fewer views.
  std::function<void(const Plan&)> begin;
  std::function<void(const ComputeBackend&)> started;  ///< May be empty.
  WriteSlice write;                                    ///< Takes a view's result, or a slice.
  std::function<void()> step;                          ///< Follows each view and each slice.
};

/// Runs the sweep, and fills in the summary, all but its number of stages. If a volume's views
/// include unusable ones, the study leaves them out and is run again.
void sweep_study(Study& study, ExecutorCache& executors, Planned planned,
                 const SweepOptions& options, const SweepSink& sink, RunSummary& summary);

}  // namespace tomoprep
