#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "data/calibration.hpp"
#include "data/domain.hpp"
#include "data/dtype.hpp"
#include "data/geometry.hpp"
#include "kernels/pass.hpp"
#include "kernels/view.hpp"
#include "pipeline/config.hpp"
#include "stages/scene.hpp"

namespace tomoprep {

/// A stack of frames, and what is known about it.
struct Sweep {
  Size size;
  int views = 0;
  DType type = DType::float32;
  Domain domain = Domain::unknown;
  Geometry geometry;
};

/// All that a plan is made from.
struct Recipe {
  Sweep input;                                   ///< Its type is one that working_type() gives.
  double saturation = 0;                         ///< An input sample at or above it is saturated.
  std::optional<std::array<double, 2>> padding;  ///< Input values from and to which are no image.
  Calibration calibration;
  std::vector<StageConfig> stages;
  LoadImages load_images;
  DType output_type = DType::float32;  ///< Or float16.
};

/// The recipe for a stack of this shape. It adds the guesses it makes to `config`, and leaves the
/// calibration and the loading of images to the caller.
Recipe make_recipe(Config& config, Size size, int views, DType stored_type);

struct PlannedPass {
  Pass pass;
  /// The stages whose work it does, in order. Empty for a plain copy.
  std::vector<std::string> stages;

  /// How it visits pixels, in a word or two.
  [[nodiscard]] std::string kind() const;
};

/// Bytes that the fixed memory starts with.
struct Constant {
  std::size_t offset = 0;
  std::vector<std::byte> bytes;
};

/// Bytes of a view's own memory that the host fills before the view is launched.
struct Feed {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  Fill fill;
};

/// Passes and the layout of their memory: plain data, which either executor can run.
struct Plan {
  Sweep input;
  Sweep output;
  DefectCounts defects;
  std::vector<PlannedPass> passes;
  std::vector<Constant> constants;
  std::vector<Feed> feeds;
  std::size_t fixed_bytes = 0;
  std::size_t view_bytes = 0;  ///< For each view of a launch.

  [[nodiscard]] std::size_t input_pitch() const { return input.size.width * size_of(input.type); }
  [[nodiscard]] std::size_t output_pitch() const {
    return output.size.width * size_of(output.type);
  }
  [[nodiscard]] std::size_t input_bytes() const { return input_pitch() * input.size.height; }
  [[nodiscard]] std::size_t output_bytes() const { return output_pitch() * output.size.height; }

  /// View number `index` of the sweep, in frames without gaps between their rows.
  [[nodiscard]] View view(int index, const std::byte* from, std::byte* to) const;
};

/// Checks the stage list and cuts it into passes: as few as it can, or with `fuse` off, so that no
/// two stages share one and the GPU leaves every transform to cuFFT.
Plan make_plan(Recipe recipe, bool fuse = true);

}  // namespace tomoprep
