#pragma once

#include <functional>

#include "pipeline/backend.hpp"
#include "pipeline/files/report.hpp"
#include "pipeline/files/study.hpp"

namespace tomoprep {

struct RunOptions {
  BackendOptions backend;
  bool fuse = true;
  bool graph = true;
  bool overwrite = false;
  Path dump_folder{};  ///< If not empty, gets the stack after each stage too.
};

/// How a run tells its caller what it is doing. All are called on the caller's thread.
struct RunObserver {
  Warn warn;
  std::function<void(const Study&, const Backend&)> started;
  /// What it throws ends the run, with nothing written.
  std::function<void(int done, int views)> progress;
};

/// Processes the request's inputs into its output, with a report beside it. Both appear whole or
/// not at all.
Outcome run_request(const Request& request, const RunOptions& options, const RunObserver& observer);

}  // namespace tomoprep
