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
  std::vector<std::string> warnings{};  ///< The warnings that concern no single study.
  std::vector<Job> jobs{};

  [[nodiscard]] int count(JobState state) const;
  /// The summary file's path in `folder`. Each shard has its own file.
  [[nodiscard]] Path path() const;
  [[nodiscard]] Json json() const;
  /// Writes the summary. It replaces an earlier summary, but no other file unless `overwrite` is
  /// on.
  void write(bool overwrite) const;
};

std::string_view name(JobState state);

}  // namespace tomoprep
