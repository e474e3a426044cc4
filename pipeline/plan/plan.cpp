#include "pipeline/plan/plan.hpp"

#include <algorithm>

#include "pipeline/plan/planner.hpp"
#include "stages/shared/outside.hpp"

namespace tomoprep {

std::string PlannedPass::kind() const {
  std::string name(std::visit([](const auto& pattern) { return pattern.kName; }, pass.pattern));
  if (!pass.output.measure) return name;
  return pass.output.place == Place::none ? "reduce" : name + " + reduce";
}

std::string PlannedPass::work() const { return stages.empty() ? "convert" : join(stages); }

std::size_t PlannedPass::traffic() const {
  const auto& [input, pattern, output] = pass;
  if (const auto* slices = std::get_if<Backprojection>(&pattern))
    return sizeof(float) * (input.size.pixels() + (2 * slices->voxels()));
  if (std::holds_alternative<SparseMedians>(pattern) || std::holds_alternative<LineEnds>(pattern) ||
      std::holds_alternative<FindBlades>(pattern))
    return 0;
  const auto sample_bytes = [](const auto& end) -> std::size_t {
    if (end.place == Place::none) return 0;
    return end.place == Place::frame ? size_of(end.type) : sizeof(float);
  };
  const std::size_t all = input.size.pixels();
  std::size_t read = all;
  if (output.place == Place::none) {
    const auto* peak = std::get_if<HistogramSearch>(&pattern);
    read = (peak != nullptr ? Size{peak->region.width, peak->rows()} : output.region().size())
               .pixels();
  }
  return (read * (sample_bytes(input) + (map_bytes / all))) +
         (output.size.pixels() * sample_bytes(output));
}

SweepInfo Plan::result() const {
  SweepInfo made = output;
  if (!volume) return made;
  made.views = volume->heights.count;
  made.domain = Domain::slices;
  made.heights = volume->heights;
  return made;
}

bool Plan::can_be_captured() const {
  return std::ranges::all_of(functions, [](const CustomFunction& function) {
    return function.mode == CustomFunction::Mode::captured;
  });
}

std::string Plan::pass_name(std::size_t index) const {
  return concat("pass ", index + 1, ": ", passes[index].kind());
}

Plan make_plan(PlanInputs inputs, bool fuse) {
  if (inputs.output_type != DType::float32 && inputs.output_type != DType::float16) {
    throw UsageError("the output's type must be float32 or float16, not ",
                     name(inputs.output_type));
  }

  Plan plan;
  plan.input = inputs.input;
  Planner planner(plan, static_cast<float>(inputs.saturation), fuse);
  if (const SweepInfo& input = plan.input; input.packing != Packing::none) {
    const auto pitch = round_up<std::size_t>(input.size.width * size_of(input.type), kRowAlignment);
    plan.unpacking = {input.packing, input.size, static_cast<std::uint32_t>(pitch),
                      planner.per_view<std::byte>(pitch * input.size.height)};
  }
  plan.survey = plan_survey(inputs, planner);

  FrameState state;
  state.size = inputs.input.size;
  state.detector_size = inputs.input.size;
  state.saturation = inputs.saturation;
  state.views = inputs.input.views;
  state.domain = inputs.input.domain;
  state.geometry = inputs.input.geometry;
  state.calibration = std::move(inputs.calibration);
  state.input_is_integer = inputs.is_integer;
  state.is_open = inputs.is_open;
  state.makes_slices = inputs.slices.has_value();
  // The repair tables grow in steps of 0.5% of the pixels, so that a new defect map keeps the
  // layout. Most panels have fewer defects than that, and spare entries cost a launch little.
  if (inputs.is_open) state.repair_step = std::max<std::size_t>(256, state.size.pixels() / 200);

  if (inputs.padding) stages::mark_padding(*inputs.padding, inputs.input.type, state);
  for (auto stage = inputs.stages.begin(); stage != inputs.stages.end(); ++stage) {
    state.later = needs_of({stage + 1, inputs.stages.end()});
    // Between the flat field and the logarithm, only `bad_pixels` leaves unlit pixels at 1.
    const Rank rank = stage->info->rank;
    state.unlit_is_air = state.unlit_is_air && (rank == Rank::bad_pixels || rank == Rank::log);
    state.function = stage->function;
    planner.begin_stage(stage->label());
    stage->info->plan(stage->arguments, state, planner);
    state.domain = stage->domain_after(state.domain);
    if (!state.later.dark && state.per_count) state.calibration.dark = state.calibration.flat = {};
  }
  plan.output = {state.size, state.views, inputs.output_type, state.domain, state.geometry};
  plan.output.heights = plan.input.heights;
  plan.remaps = state.remaps;
  if (inputs.slices) {
    plan.volume = plan_volume(plan.output, *inputs.slices, state.remaps, inputs.volume_bytes);
    planner.begin_stage("slices");
    planner.backproject(plan.volume->pattern);
    planner.require([volume = *plan.volume](const SweepInfo& sweep) {
      const Backprojector checked(volume, sweep);
    });
  } else {
    planner.finish();
  }
  if (!inputs.is_open) {
    for (const Requirement& require : plan.requirements) require(plan.input);
  }
  plan.defects = state.defects;
  plan.notes = state.notes;
  return plan;
}

}  // namespace tomoprep
