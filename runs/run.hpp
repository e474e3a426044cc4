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
  bool strict = false;  ///< A warning fails the run, which then writes nothing.
  Path dump_folder{};   ///< The folder for the stack after each stage. Empty for no dumps.
  std::vector<Package> exports{};
  double watchdog = kDefaultWatchdog;  ///< The watchdog's timeout, in seconds.
  std::size_t volume_bytes =
      0;  ///< The most that one part of a volume may take. 0 for the default.
};

/// A run's callbacks. Any may be empty. They are called one at a time, from any thread. An
/// exception from one ends the run with nothing written.
struct RunObserver {
  Warn warn;
  /// Called once the study is open, before any output is touched.
  std::function<void(const Study&)> opened{};
  std::function<void(const Study&, const ComputeBackend&)> started{};
  std::function<void(int done, int views)> progress{};
  /// Called before the main report is written, and may add to it. It gets a FileState for each of
  /// the study's files.
  std::function<void(Json& report, const OutputFiles&, std::span<const FileState>)> reporting{};
};

/// The caches that runs with the same configuration share, on any number of threads.
struct SharedInputs {
  std::shared_ptr<CalibrationCache> calibration = std::make_shared<CalibrationCache>();
  FileStates states;  ///< The stamps and hashes of all files but the studies' own.

  /// Hashes the configuration and angle files, and then calls load_config(). They are hashed first
  /// because they may be edited while the work goes on.
  Configuration load(const Request& request, const Warn& warn);
};

/// Processes the request's inputs into its output, with a report beside it. The output files appear
/// whole or not at all. `warnings` have already been shown, and only go into the report.
RunSummary run_study(const Request& request, const Configuration& config,
                     std::vector<std::string> warnings, const RunOptions& options,
                     const RunObserver& observer, ExecutorCache& executors, SharedInputs& shared);

/// Throws DataError if there are any warnings.
void refuse_warnings(const std::vector<std::string>& warnings);

/// Does a standalone run: loads the configuration, opens the back end and calls run_study().
RunSummary run_request(const Request& request, const BackendOptions& backend,
                       const RunOptions& options, const RunObserver& observer);

}  // namespace tomoprep
