#pragma once

// The float64 reference, driven by a configuration.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/reference/geometry.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

/// A sweep at one point of a stage list, with all that later stages' formulas need.
struct Model {
  using Images = std::vector<reference::Picture>;
  using Move = std::function<reference::Picture(const reference::Picture&)>;

  /// Before the first stage. The trial has a dark, a flat for each view, and a defect map.
  Model(const Trial& trial, const Arguments& settings);

  /// False, with this left in any state, where the manual has no exact formula: for the air level,
  /// for scatter on a coarse grid, and where a flat or a shadow has to be judged by its noise or
  /// its shape. Throws for a type of stage that it does not know.
  bool apply(const StageConfig& stage, const std::map<std::string, Frames>& files);

  [[nodiscard]] Size size() const { return {frames.front().width, frames.front().height}; }

  Images frames;
  reference::Scanner scanner;
  reference::Line angles;
  reference::Line tilts;
  reference::Line mas;       ///< One stage's serve the later ones too.
  bool is_mirrored = false;  ///< Along the sweep axis.

  reference::Picture dark;
  reference::Picture flat;
  Images flats;
  Images bad;
  Images beams;  ///< None before a flat field.
  Images excluded;
  int repair_radius = 8;
  double binned = 1;  ///< The side of a pixel, in the detector's pixels.
  bool is_integer = false;
  bool is_logarithmic = false;
  double count = 1;         ///< What one count is in the maps.
  double lit_level = 0;     ///< What the first flat field has divided by. 0 before one.
  std::vector<Move> moves;  ///< From the detector's grid to the frame's.

  // Of the latest stage, the terms of its accuracy:
  double tolerance = kStageTolerance;
  reference::Line gains;  ///< G, for each view.
};

}  // namespace tomoprep::test
