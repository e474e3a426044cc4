#pragma once

// Builds calibration maps and their configuration from series of frames. docs/calibration.md is the
// manual.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/config/json.hpp"
#include "runs/request.hpp"

namespace tomoprep {

struct CalibrationRequest {
  /// The darks, the flats, the configuration and the output folder. Its inputs or its frames are
  /// the sweep of beads, if there is one.
  Request common;
  std::vector<std::string> air_sweeps{};
  int views = 0;  ///< The views of one air sweep, where a stack holds several. Else 0.
  std::vector<std::string> linearity{};  ///< Each is STACK or EXPOSURE=STACK.
  std::string step{};
  int lag_terms = 0;  ///< 0 for as many as the data supports.
  std::optional<double> saturation{};
  Path bead_layout{};
  bool overwrite = false;
  /// Frames in memory, which stand in for the stacks with these names.
  std::map<std::string, FrameSource> given{};
};

struct CalibrationResult {
  Json summary;      ///< As in summary.json.
  std::string text;  ///< The same for a person, a line for each finding.
};

/// Writes the folder, whose files appear together or not at all.
CalibrationResult calibrate_panel(const CalibrationRequest& request, const Warn& warn);

}  // namespace tomoprep
