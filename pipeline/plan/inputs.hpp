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

/// Everything that a plan is made from.
struct PlanInputs {
  SweepInfo input;  ///< The input sweep. Its type is one that working_type() returns.
  /// Which of a stack's frames are the views. Per-view flats are selected likewise.
  Selection selection;
  double saturation = 0;  ///< An input sample at or above it is saturated.
  /// Whether the input is stored as integers, so that its values are whole counts.
  bool is_integer = false;
  /// The first and last of the input values that mark padding instead of image.
  std::optional<std::array<double, 2>> padding;
  CalibrationMaps calibration;
  std::vector<StageConfig> stages;
  DType output_type = DType::float32;  ///< float32 or float16.
  std::optional<SliceHeights> slices;
  std::size_t volume_bytes = 0;  ///< The most that one part of the volume may take. 0 for no limit.
  /// Whether the plan must serve sweeps and defect maps that are not yet known. `input.views` then
  /// only counts the per-view flats.
  bool is_open = false;
  Rect region;  ///< Where each view's mean is wanted too. Empty for nowhere.
  bool draws_thumbnails = false;

  /// Whether the input follows the beam: it says so, or a stage takes it to.
  [[nodiscard]] bool has_signal() const;
};

/// The sweep that `config` describes for a stack of this shape. Guessed settings are written to
/// `config`.
SweepInfo resolve_sweep(Configuration& config, Size size, const Selection& views,
                        DType stored_type);

/// Sets the sweep's mAs, which the air level follows, if no stage has listed any and `mas` has a
/// valid exposure for each view.
void offer_mas(SweepInfo& sweep, std::span<const double> mas);

/// The plan inputs for a stack of this shape. Guessed settings are written to `config`. The caller
/// loads the calibration.
PlanInputs make_plan_inputs(Configuration& config, Size size, const Selection& views,
                            DType stored_type);

}  // namespace tomoprep
