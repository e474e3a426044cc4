#pragma once

#include <span>
#include <string>

#include "pipeline/plan/calibration_loader.hpp"
#include "pipeline/plan/plan.hpp"

namespace tomoprep {

/// What a scanner says of a sweep before it begins. Empty lists leave it to the configuration.
struct Schedule {
  int views = 0;  ///< 0 for as many as the configuration's lists have, or else no planned end.
  std::span<const double> angles_deg{};
  std::span<const double> detector_angles_deg{};
  std::span<const double> mas{};
};

/// A configuration and its calibration, for frames and sweeps that are yet to come.
class LivePlanner {
 public:
  /// `scanner` names a preset, or is empty. `type` is that of the frames before any conversion.
  LivePlanner(Configuration config, std::string scanner, Size size, DType type, DType output_type);

  /// Takes the maps that are given, keeps the others, and plans the stages. The source is only read
  /// during the call.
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
