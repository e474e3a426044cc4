#pragma once

#include <span>
#include <string>

#include "pipeline/plan/calibration_loader.hpp"
#include "pipeline/plan/plan.hpp"

namespace tomoprep {

/// A sweep as the scanner announces it. An empty list defaults to the configuration's.
struct Schedule {
  /// The number of views. 0 takes the length of the configuration's lists; without any, the sweep
  /// has no planned end.
  int views = 0;
  std::span<const double> angles_deg{};
  std::span<const double> detector_angles_deg{};
  std::span<const double> mas{};
  std::span<const double> poses{};  ///< 12 numbers for each view, in place of the trajectory.
};

/// The frames that a live pipeline takes, and what it gives for each.
struct LiveFrames {
  Size size;
  DType type = DType::uint16;  ///< Before any conversion.
  DType output_type = DType::float32;
  bool is_mono12p = false;  ///< The frames are packed, and `type` is uint16.
  Rect region{};            ///< Where each frame's mean is wanted too. Empty for nowhere.
  bool draws_thumbnails = false;
};

/// Makes plans from a configuration and its calibration, for frames and sweeps that are yet to
/// come.
class LivePlanner {
 public:
  /// `scanner` names a scanner preset, or is empty.
  LivePlanner(Configuration config, std::string scanner, const LiveFrames& frames);

  /// Replaces the maps that `source` gives, keeps the others, and plans the stages. The source is
  /// only read during the call.
  Plan plan(const CalibrationSource& source, bool fuse, const Warn& warn);

  [[nodiscard]] SweepInfo sweep(const Schedule& schedule) const;
  [[nodiscard]] const Configuration& config() const { return config_; }
  [[nodiscard]] bool reverses_angles() const;
  [[nodiscard]] CalibrationLoader& loader() { return loader_; }

 private:
  Configuration config_;
  std::string scanner_;
  PlanInputs inputs_;
  CalibrationLoader loader_;
};

}  // namespace tomoprep
