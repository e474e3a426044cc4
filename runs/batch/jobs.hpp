#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/discovery/studies.hpp"
#include "runs/batch/shard.hpp"
#include "runs/request.hpp"

namespace tomoprep {

enum class JobState : std::uint8_t { done, skipped, failed, pending };

/// A study of a batch, and what became of it.
struct Job {
  FoundStudy study;
  Path output;
  std::string report_stamp{};  ///< Of the report beside `output`, when the study got its name.
  JobState state = JobState::pending;
  std::string error{};
  bool is_wrong_usage = false;  ///< Whether the error is in the request, not in a file.
  std::vector<std::string> warnings{};
  std::vector<std::string> assumed{};  ///< The keys whose values were guesses.
  std::string backend{};               ///< With its device.
  double seconds = 0;
};

/// The same for every spelling of a path, whether or not it exists.
Path settled(const Path& path);

/// Settles the paths that a configuration names, so that it reads the same from any folder.
void settle_paths(Configuration& config);

/// The shard's studies under `root`, with their outputs in `folder`; both paths are settled. No
/// study comes from `folder`, from `others`, or from an earlier batch's folder under `root`.
std::vector<Job> list_jobs(const Path& root, const Path& folder, const std::string& extension,
                           const Configuration& config, const Path& others, const Shard& shard,
                           const Warn& warn, const std::function<void()>& poll);

}  // namespace tomoprep
