#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/discovery/studies.hpp"
#include "pipeline/config/json.hpp"
#include "runs/batch/shard.hpp"
#include "runs/request.hpp"

namespace tomoprep {

enum class JobState : std::uint8_t { done, skipped, failed, pending };

/// One study of a batch, and its outcome.
struct Job {
  FoundStudy study;
  Path output;
  /// The stamp that the report beside `output` had when the study was given its name.
  std::string report_stamp{};
  JobState state = JobState::pending;
  std::string error{};
  bool is_wrong_usage = false;  ///< Whether the error is in the request, not in a file.
  std::vector<std::string> warnings{};
  std::vector<std::string> assumed{};  ///< The keys whose values were guesses.
  std::string backend{};               ///< The back end's name and its device.
  double seconds = 0;
  Json condition = Json::object();  ///< What condition_in() gives for its report, if it has one.
};

/// Returns the canonical absolute form of a path, whether or not it exists.
Path settled(const Path& path);

/// Makes the paths in a configuration canonical, so that it reads the same from any folder.
void settle_paths(Configuration& config);

/// Lists the shard's studies under `root`, with their outputs in `folder`. Both paths must come
/// from settled(). No study is taken from `folder`, from the folder `others`, or from an earlier
/// batch's folder under `root`.
std::vector<Job> list_jobs(const Path& root, const Path& folder, const std::string& extension,
                           const Configuration& config, const Path& others, const Shard& shard,
                           const Warn& warn, const std::function<void()>& poll);

}  // namespace tomoprep
