#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kernels/pass.hpp"
#include "kernels/unpacking.hpp"
#include "kernels/view.hpp"
#include "pipeline/plan/inputs.hpp"
#include "pipeline/plan/survey.hpp"
#include "pipeline/plan/volume.hpp"

namespace tomoprep {

struct PlannedPass {
  Pass pass;
  /// The stages whose work the pass does, in order. Empty for a plain copy.
  std::vector<std::string> stages;
  /// The bytes of maps and state that the pass reads and writes for each view.
  std::size_t map_bytes = 0;

  /// The pass's stages as one string, or "convert" if it has none.
  [[nodiscard]] std::string work() const;
  /// The pass's minimum memory traffic for one view, in bytes. 0 for a pass that visits few pixels.
  [[nodiscard]] std::size_t traffic() const;
  /// The name of the pass's access pattern, with "reduce" if it takes statistics.
  [[nodiscard]] std::string kind() const;
};

/// Initial contents for a range of the plan's fixed memory.
struct Constant {
  std::size_t offset = 0;
  std::vector<std::byte> bytes;
};

/// A range of a view's own memory that the host fills before the view is launched.
struct Feed {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  Fill fill;
  std::size_t staged = 0;  ///< The feed's offset in a feed room, the host's staging buffer.
};

/// Passes and the layout of their memory: plain data, which either executor can run.
struct Plan {
  SweepInfo input;
  SweepInfo output;
  /// With slices, `output` describes the views that go into them, and no view leaves the passes.
  std::optional<VolumePlan> volume;
  std::vector<Remap> remaps;  ///< From the input's grid to the output's.
  DefectCounts defects;
  StageNotes notes;
  Unpacking unpacking;
  SurveyPlan survey;
  std::vector<PlannedPass> passes;
  std::vector<Constant> constants;
  std::vector<Feed> feeds;
  std::vector<CustomFunction> functions;
  std::vector<Requirement> requirements;
  std::vector<Advice> advice;
  std::size_t fixed_bytes = 0;
  std::size_t view_bytes = 0;  ///< Working memory for each view of a launch.
  std::size_t feed_bytes = 0;  ///< Staging memory for one view's feeds.
  bool has_state = false;      ///< Whether a stage carries maps over from view to view.

  /// What the plan makes: the volume if there is one, else the processed views.
  [[nodiscard]] SweepInfo result() const;
  /// The bytes that each view gives back. 0 with slices.
  [[nodiscard]] std::size_t result_bytes() const { return volume ? 0 : output.frame_bytes(); }

  /// Whether a GPU can run the passes as a graph, with no call on the host for each launch.
  [[nodiscard]] bool can_be_captured() const;

  /// A pass's name, such as "pass 2: stencil", numbered from 1 as in `tomoprep plan`.
  [[nodiscard]] std::string pass_name(std::size_t index) const;
  /// Whether both plans have the same passes over the same memory. They then differ at most in
  /// their constants' values and in what their feeds write, so one executor can run either.
  [[nodiscard]] bool has_layout_of(const Plan& other) const;
};

/// Checks the stage list and fuses it into as few passes as it can. With `fuse` off, no two stages
/// share a pass, and the GPU leaves every transform to cuFFT.
Plan make_plan(PlanInputs inputs, bool fuse = true);

}  // namespace tomoprep
