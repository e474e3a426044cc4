#pragma once

// The JSON report beside each output. docs/report.md has its format.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/config/json.hpp"
#include "runs/study.hpp"

namespace tomoprep {

inline constexpr int kReportVersion = 1;

/// The outcome of a run.
struct RunSummary {
  std::string backend;
  std::string device;
  std::size_t stages = 0;  ///< How many of the configuration's stages have run.
  SweepInfo output;
  DefectCounts defects;
  Tally<std::uint64_t> counts;
  /// All views, with those that a volume has left out, and their selection and geometry.
  std::vector<ViewCounts> views;
  Selection selection;
  Geometry view_geometry;
  FloatFrame picture;  ///< A thumbnail of the middle view's attenuation, or of the middle slice.
  std::optional<float> log_floor;  ///< The default floor of `log` for this output.
  std::vector<std::string> warnings;
};

/// The counts that users see, by their names in the report.
std::vector<std::pair<std::string, std::uint64_t>> reported_counts(const RunSummary& summary);

/// The report's path: `out.npy.json` for `out.npy`, and `out.json` for the folder `out/`.
Path report_path(const Path& output);

/// Whether the file exists and starts like a report. Other programs put JSON beside their files
/// too.
bool is_report(const Path& path);

/// Builds a run's report. `hashes` has an entry for each of the study's files, which is empty if
/// the file has no hash.
Json make_report(const Study& study, const std::vector<std::string>& hashes,
                 const RunSummary& summary);

}  // namespace tomoprep
