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

/// Makes plans from a configuration and its calibration, for frames and sweeps that are yet to
/// come.
class LivePlanner {
 public:
  /// `scanner` names a scanner preset, or is empty. `type` is the frames' type before any
  /// conversion.
  LivePlanner(Configuration config, std::string scanner, Size size, DType type, DType output_type);

  /// Replaces the maps that `source` gives, keeps the others, and plans the stages. The source is
  /// only read during the call.
  Plan plan(const CalibrationSource& source, bool fuse, const Warn& warn);

  [[nodiscard]] SweepInfo sweep(const Schedule& schedule) const;
  [[nodiscard]] bool reverses_angles() const;
  [[nodiscard]] CalibrationLoader& loader() { return loader_; }

 private:
  Configuration config_;
  std::string scanner_;
  PlanInputs inputs_;
  CalibrationLoader loader_;
};

}  // namespace tomoprep
