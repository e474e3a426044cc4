#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "data/calibration.hpp"
#include "data/sweep.hpp"
#include "pipeline/config/config.hpp"
#include "stages/api/frame_state.hpp"

namespace tomoprep {

/// All that a plan is made from.
struct PlanInputs {
  SweepInfo input;        ///< Its type is one that working_type() gives.
  Selection selection;    ///< Of its views from a stack's frames, which per-view flats follow too.
  double saturation = 0;  ///< An input sample at or above it is saturated.
  bool is_integer = false;  ///< As it is stored, so that its values are whole counts.
  std::optional<std::array<double, 2>> padding;  ///< Input values from and to which are no image.
  CalibrationMaps calibration;
  std::vector<StageConfig> stages;
  DType output_type = DType::float32;  ///< Or float16.
  /// For sweeps and defect maps that are yet to come. The input's views then only count the flats.
  bool is_open = false;
};

/// The sweep that `config` describes for a stack of this shape. It adds its guesses to `config`.
SweepInfo resolve_sweep(Configuration& config, Size size, const Selection& views,
                        DType stored_type);

/// Gives the sweep these mAs, for the air level to follow, if no stage has listed any and they are
/// an exposure for each view.
void offer_mas(SweepInfo& sweep, std::span<const double> mas);

/// The recipe for a stack of this shape. It adds the guesses it makes to `config`, and leaves the
/// calibration to the caller.
PlanInputs make_plan_inputs(Configuration& config, Size size, const Selection& views,
                            DType stored_type);

}  // namespace tomoprep
