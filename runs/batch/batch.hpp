#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runs/batch/summary.hpp"
#include "runs/run.hpp"

namespace tomoprep {

struct BatchOptions {
  RunOptions run;  ///< With `overwrite`, every study is redone and may replace any file.
  std::string format = "tif";
  Shard shard{};
  std::vector<BackendOptions> devices{BackendOptions()};
  bool dry_run = false;
};

/// A batch's progress in comparing with earlier results (`is_checking`), or in processing.
struct BatchProgress {
  bool is_checking = false;
  int done = 0;
  int total = 0;
  double fraction = 0;  ///< The fraction done. While processing, it is weighted by file size.
};

/// A batch's callbacks. They are called one at a time, from any thread. Any may be empty.
struct BatchObserver {
  Warn warn{};
  std::function<void(const ComputeBackend&)> opened{};
  /// Called when a study has been processed or has failed.
  std::function<void(const Job&)> ended{};
  /// Called as the batch advances. If it throws Interrupted, the studies in progress are dropped
  /// and the batch ends as interrupted.
  std::function<void(const BatchProgress&)> progress{};
  /// Called after the summary is written, and also if writing it failed, so that a full disk does
  /// not lose the summary.
  std::function<void(const BatchSummary&)> summarized{};
};

/// Processes every study under the request's single input folder into its output folder, skipping
/// those that are up to date. A failed study is only recorded in the summary. Errors that stop
/// every study, such as a wrong configuration or a missing GPU, are thrown.
BatchSummary run_batch(const Request& request, const BatchOptions& options,
                       const BatchObserver& observer);

}  // namespace tomoprep
