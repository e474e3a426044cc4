#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runs/batch/summary.hpp"
#include "runs/run.hpp"

namespace tomoprep {

struct BatchOptions {
  RunOptions run;  ///< With `overwrite`, every study is redone, and may replace any file.
  std::string format = "tif";
  Shard shard{};
  std::vector<BackendOptions> devices{BackendOptions()};
  bool dry_run = false;
};

/// How far a batch is with comparing earlier results, or with the work.
struct BatchProgress {
  bool is_checking = false;
  int done = 0;
  int total = 0;
  double fraction = 0;  ///< By the size of the studies.
};

/// All are called one at a time, from any thread. Any may be empty.
struct BatchObserver {
  Warn warn{};
  std::function<void(const ComputeBackend&)> opened{};
  /// For a study that has just been done, or has failed.
  std::function<void(const Job&)> ended{};
  /// If it throws Interrupted, the studies in hand are dropped, and the batch ends as interrupted.
  std::function<void(const BatchProgress&)> progress{};
  /// Once the summary is written, and also where that has failed, so that a full disk does not lose
  /// it.
  std::function<void(const BatchSummary&)> summarized{};
};

/// Processes every study under the request's one input into the folder that is its output, unless
/// it is there already. A study that fails is only noted in the summary; this throws what stops all
/// of them, such as a wrong configuration or a GPU that is not there.
BatchSummary run_batch(const Request& request, const BatchOptions& options,
                       const BatchObserver& observer);

}  // namespace tomoprep
