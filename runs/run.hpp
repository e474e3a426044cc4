#pragma once

#include <functional>

#include "runs/executor_cache.hpp"
#include "runs/hashing.hpp"
#include "runs/output_files.hpp"
#include "runs/study.hpp"

namespace tomoprep {

struct RunOptions {
  bool fuse = true;
  bool graph = true;
  bool overwrite = false;
  Path dump_folder{};  ///< If not empty, gets the stack after each stage too.
  std::vector<Package> exports{};
  double watchdog = kDefaultWatchdog;  ///< In seconds.
};

/// How a run tells its caller what it is doing. Any may be empty. They are called one at a time,
/// from any thread, and what one throws ends the run with nothing written.
struct RunObserver {
  Warn warn;
  /// Before any output is touched.
  std::function<void(const Study&)> opened{};
  std::function<void(const Study&, const ComputeBackend&)> started{};
  std::function<void(int done, int views)> progress{};
  /// May add to the output's report. There is a state for each of the study's files.
  std::function<void(Json& report, const OutputFiles&, std::span<const FileState>)> reporting{};
};

/// What runs with one configuration share, on any number of threads.
struct SharedInputs {
  std::shared_ptr<CalibrationCache> calibration = std::make_shared<CalibrationCache>();
  FileStates states;  ///< Of all files but the studies' own.

  /// load_config(), once the files that it reads are hashed: they may be edited while the work goes
  /// on.
  Configuration load(const Request& request, const Warn& warn);
};

/// Processes the request's inputs into its output, with a report beside it. All its files appear
/// whole or not at all. `warnings` have been given already, and are only for the report.
RunSummary run_study(const Request& request, const Configuration& config,
                     std::vector<std::string> warnings, const RunOptions& options,
                     const RunObserver& observer, ExecutorCache& executors, SharedInputs& shared);

/// The same for a single run, which loads the configuration and opens the back end.
RunSummary run_request(const Request& request, const BackendOptions& backend,
                       const RunOptions& options, const RunObserver& observer);

}  // namespace tomoprep
