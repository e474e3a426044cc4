#include "runs/batch/summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/disk/output_lock.hpp"
#include "io/disk/pending_file.hpp"
#include "io/disk/text_file.hpp"

namespace tomoprep {
namespace {

constexpr int kSummaryVersion = 1;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

std::string_view name(JobState state) {
  constexpr std::array<std::string_view, 4> kNames = {"done", "skipped", "failed", "pending"};
  return kNames.at(static_cast<std::size_t>(state));
}

int BatchSummary::count(JobState state) const {
  return static_cast<int>(std::ranges::count(jobs, state, &Job::state));
}

Path BatchSummary::path() const {
  return folder / concat("batch-summary",
                         shard.count == 1 ? "" : concat('-', shard.index, "-of-", shard.count),
                         ".json");
}

Json BatchSummary::json() const {
  Json counts;
  for (const JobState state :
       {JobState::done, JobState::skipped, JobState::failed, JobState::pending}) {
    counts[std::string(name(state))] = count(state);
  }
  Json studies = Json::array();
  for (const Job& job : jobs) {
    Json inputs = Json::array();
    for (const Path& file : job.study.files) inputs.push_back(file.string());
    studies.push_back({{"name", job.study.name.string()},
                       {"outcome", name(job.state)},
                       {"error", or_null(job.error)},
                       {"warnings", job.warnings},
                       {"assumed", job.assumed},
                       {"output", job.output.string()},
                       {"backend", or_null(job.backend)},
                       {"seconds", std::round(job.seconds * 1000) / 1000},
                       {"inputs", inputs}});
    studies.back().update(job.condition);
  }
  return {{"format_version", kSummaryVersion},
          {"program", "tomoprep"},
          {"program_version", TOMOPREP_VERSION},
          {"root", root.string()},
          {"shard", {{"index", shard.index}, {"count", shard.count}}},
          {"dry_run", dry_run},
          {"counts", counts},
          {"warnings", warnings},
          {"studies", studies}};
}

void BatchSummary::write(bool overwrite) const {
  const OutputLock lock(path(), [] { return true; });
  PendingFile file(path(), overwrite || is_report(path()));
  file.write([&] { write_text_file(file.temporary(), to_text(json())); });
  file.commit();
}

}  // namespace tomoprep
