#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kernels/pass.hpp"
#include "kernels/view.hpp"
#include "pipeline/plan/inputs.hpp"

namespace tomoprep {

struct PlannedPass {
  Pass pass;
  /// The stages whose work it does, in order. Empty for a plain copy.
  std::vector<std::string> stages;
  /// What those stages read and write for each view beside the frame: maps and state.
  std::size_t map_bytes = 0;

  /// Its stages, in a list.
  [[nodiscard]] std::string work() const;
  /// The least that it moves through memory for one view. 0 for one that visits few pixels.
  [[nodiscard]] std::size_t traffic() const;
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
  std::size_t staged = 0;  ///< Where it lies among the view's feeds, on their way to a GPU.
};

/// Passes and the layout of their memory: plain data, which either executor can run.
struct Plan {
  SweepInfo input;
  SweepInfo output;
  DefectCounts defects;
  StageNotes notes;
  std::vector<PlannedPass> passes;
  std::vector<Constant> constants;
  std::vector<Feed> feeds;
  std::vector<Requirement> requirements;
  std::vector<Advice> advice;
  std::size_t fixed_bytes = 0;
  std::size_t view_bytes = 0;  ///< For each view of a launch.
  std::size_t feed_bytes = 0;  ///< Of one view.
  bool has_state = false;      ///< Whether a stage carries maps over from view to view.

  /// "pass 2: stencil", as `plan` numbers them.
  [[nodiscard]] std::string pass_name(std::size_t index) const;
  /// Whether both plans have the same passes over the same memory. They then differ at most in
  /// their constants' values and in what their feeds write, so one executor can run either.
  [[nodiscard]] bool has_layout_of(const Plan& other) const;
};

/// Checks the stage list and cuts it into passes: as few as it can, or with `fuse` off, so that no
/// two stages share one and the GPU leaves every transform to cuFFT.
Plan make_plan(PlanInputs inputs, bool fuse = true);

}  // namespace tomoprep
