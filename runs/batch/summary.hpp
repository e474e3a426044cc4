#pragma once

// The summary of a batch. docs/batches.md has its format.

#include <string>
#include <string_view>
#include <vector>

#include "runs/batch/jobs.hpp"
#include "runs/report.hpp"

namespace tomoprep {

struct BatchSummary {
  Path root;
  Path folder;
  Shard shard;
  bool dry_run = false;
  bool interrupted = false;
  std::vector<std::string> warnings{};  ///< Those that are about no one study.
  std::vector<Job> jobs{};

  [[nodiscard]] int count(JobState state) const;
  /// In the folder. Each shard has its own.
  [[nodiscard]] Path path() const;
  [[nodiscard]] Json json() const;
  /// Replaces an earlier summary, but no other file unless `overwrite` is on.
  void write(bool overwrite) const;
};

std::string_view name(JobState state);

}  // namespace tomoprep
