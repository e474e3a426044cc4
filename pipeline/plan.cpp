#include "pipeline/plan.hpp"

#include <algorithm>

#include "pipeline/planner.hpp"
#include "stages/outside.hpp"

namespace tomoprep {

std::string PlannedPass::kind() const {
  std::string name(std::visit([](const auto& core) { return core.kName; }, pass.core));
  if (!pass.output.measure) return name;
  return pass.output.place == Place::none ? "reduce" : name + " + reduce";
}

std::string PlannedPass::work() const { return stages.empty() ? "convert" : join(stages); }

std::size_t PlannedPass::traffic() const {
  const auto& [input, core, output] = pass;
  if (std::holds_alternative<Medians>(core) || std::holds_alternative<Trim>(core) ||
      std::holds_alternative<FindBlades>(core))
    return 0;
  const auto sample_bytes = [](const auto& end) -> std::size_t {
    if (end.place == Place::none) return 0;
    return end.place == Place::frame ? size_of(end.type) : sizeof(float);
  };
  const std::size_t all = input.size.pixels();
  std::size_t read = all;
  if (output.place == Place::none) {
    const auto* peak = std::get_if<FindPeak>(&core);
    read = (peak != nullptr ? peak->region : output.region()).size().pixels();
  }
  return (read * (sample_bytes(input) + (map_bytes / all))) +
         (output.size.pixels() * sample_bytes(output));
}

std::string Plan::pass_name(std::size_t index) const {
  return concat("pass ", index + 1, ": ", passes[index].kind());
}

Plan make_plan(Recipe recipe, bool fuse) {
  if (recipe.output_type != DType::float32 && recipe.output_type != DType::float16) {
    throw UsageError("the output's type must be float32 or float16, not ",
                     name(recipe.output_type));
  }

  Scene scene;
  scene.size = recipe.input.size;
  scene.detector_size = recipe.input.size;
  scene.saturation = recipe.saturation;
  scene.views = recipe.input.views;
  scene.domain = recipe.input.domain;
  scene.geometry = recipe.input.geometry;
  scene.calibration = std::move(recipe.calibration);
  scene.input_is_integer = recipe.is_integer;
  // Half a per cent is more than most panels have, and spare room costs a launch little.
  if (recipe.is_open) scene.repair_step = std::max<std::size_t>(256, scene.size.pixels() / 200);

  Plan plan;
  plan.input = recipe.input;
  Planner planner(plan, static_cast<float>(recipe.saturation), fuse);
  if (const auto& padding = recipe.padding; padding) {
    planner.begin_stage("padding");
    stages::mark_padding(*padding, scene, planner);
  }
  for (auto stage = recipe.stages.begin(); stage != recipe.stages.end(); ++stage) {
    scene.later = needs_of({stage + 1, recipe.stages.end()});
    // Repairs are the only change between a flat field and the logarithm that spares unlit pixels.
    const Rank rank = stage->info->rank;
    scene.unlit_is_air = scene.unlit_is_air && (rank == Rank::bad_pixels || rank == Rank::log);
    planner.begin_stage(stage->label());
    stage->info->plan(stage->arguments, scene, planner);
    scene.domain = stage->info->result.value_or(scene.domain);
    if (!scene.later.dark && scene.per_count) scene.calibration.dark = scene.calibration.flat = {};
  }
  if (!recipe.is_open) {
    for (const Requirement& require : plan.requirements) require(plan.input);
  }
  plan.output = {scene.size, scene.views, recipe.output_type, scene.domain, scene.geometry};
  planner.finish();
  plan.defects = scene.defects;
  plan.notes = scene.notes;
  return plan;
}

}  // namespace tomoprep
