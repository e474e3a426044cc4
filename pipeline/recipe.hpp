#pragma once

#include <array>
#include <optional>
#include <vector>

#include "data/calibration.hpp"
#include "data/sweep.hpp"
#include "pipeline/config.hpp"
#include "stages/scene.hpp"

namespace tomoprep {

/// All that a plan is made from.
struct Recipe {
  Sweep input;                                   ///< Its type is one that working_type() gives.
  double saturation = 0;                         ///< An input sample at or above it is saturated.
  std::optional<std::array<double, 2>> padding;  ///< Input values from and to which are no image.
  Calibration calibration;
  std::vector<StageConfig> stages;
  LoadImages load_images;
  DType output_type = DType::float32;  ///< Or float16.
  /// For sweeps and defect maps that are yet to come. The input's views then only count the flats.
  bool is_open = false;
};

/// The sweep that `config` describes for a stack of this shape. It adds its guesses to `config`.
Sweep resolve_sweep(Config& config, Size size, int views, DType stored_type);

/// The recipe for a stack of this shape. It adds the guesses it makes to `config`, and leaves the
/// calibration and the loading of images to the caller.
Recipe make_recipe(Config& config, Size size, int views, DType stored_type);

}  // namespace tomoprep
