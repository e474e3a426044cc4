#pragma once

// The JSON report beside each output. docs/report.md has its format.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "runs/json.hpp"
#include "runs/study.hpp"

namespace tomoprep {

inline constexpr int kReportVersion = 1;

/// What became of a run.
struct RunSummary {
  std::string backend;
  std::string device;
  std::size_t stages = 0;  ///< How many of the configuration's have run.
  SweepInfo output;
  DefectCounts defects;
  Tally<std::uint64_t> counts;
  std::vector<ViewCounts> views;
  std::optional<float> log_floor;  ///< What `log` would take for the output by default.
  std::vector<std::string> warnings;
};

/// The counts that users see, by their names in the report.
std::vector<std::pair<std::string, std::uint64_t>> reported_counts(const RunSummary& summary);

/// `out.npy.json` for `out.npy`, and `out.json` for the folder `out/`.
Path report_path(const Path& output);

/// Whether the file exists and starts like a report. Other programs put JSON beside their files
/// too.
bool is_report(const Path& path);

/// `hashes` has one for each of the study's files, or an empty string.
Json make_report(const Study& study, const std::vector<std::string>& hashes,
                 const RunSummary& summary);

}  // namespace tomoprep
