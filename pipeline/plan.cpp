#include "pipeline/plan.hpp"

#include <algorithm>

#include "pipeline/planner.hpp"
#include "stages/field.hpp"

namespace tomoprep {

std::string PlannedPass::kind() const {
  std::string name(std::visit([](const auto& core) { return core.kName; }, pass.core));
  if (!pass.output.measure) return name;
  return pass.output.place == Place::none ? "reduce" : name + " + reduce";
}

std::string PlannedPass::work() const { return stages.empty() ? "convert" : join(stages); }

std::size_t PlannedPass::traffic() const {
  const auto& [input, core, output] = pass;
  if (std::holds_alternative<Medians>(core) || std::holds_alternative<Trim>(core)) return 0;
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
  check_map_size("dark", recipe.calibration.dark.size, recipe.input.size);
  check_map_size("flat", recipe.calibration.flat.size, recipe.input.size);
  check_map_size("bad-pixel map", recipe.calibration.bad_pixels.size, recipe.input.size);

  Scene scene;
  scene.size = recipe.input.size;
  scene.detector_size = recipe.input.size;
  scene.saturation = recipe.saturation;
  scene.views = recipe.input.views;
  scene.domain = recipe.input.domain;
  scene.geometry = recipe.input.geometry;
  scene.calibration = std::move(recipe.calibration);
  scene.load_images = std::move(recipe.load_images);
  // Half a per cent is more than most panels have, and spare room costs a launch little.
  if (recipe.is_open) scene.repair_step = std::max<std::size_t>(256, scene.size.pixels() / 200);

  Plan plan;
  plan.input = recipe.input;
  Planner planner(plan, static_cast<float>(recipe.saturation), fuse);
  if (const auto& padding = recipe.padding; padding) {
    planner.begin_stage("padding");
    stages::Field::mark_padding(*padding, scene, planner);
  }
  for (auto stage = recipe.stages.begin(); stage != recipe.stages.end(); ++stage) {
    scene.statistics_follow = std::any_of(stage + 1, recipe.stages.end(), [](const auto& later) {
      return later.info->takes_statistics;
    });
    planner.begin_stage(stage->label());
    stage->info->plan(stage->arguments, scene, planner);
    scene.domain = stage->info->result.value_or(scene.domain);
    plan.replaces_shadow = plan.replaces_shadow || stage->info->type == "field";
  }
  if (!recipe.is_open) {
    for (const Requirement& require : plan.requirements) require(plan.input);
  }
  plan.output = {scene.size, scene.views, recipe.output_type, scene.domain, scene.geometry};
  planner.finish();
  plan.defects = scene.defects;
  return plan;
}

}  // namespace tomoprep
