#include "pipeline/plan.hpp"

#include <algorithm>

#include "pipeline/planner.hpp"
#include "stages/field.hpp"

namespace tomoprep {
namespace {

/// Refuses a stage list that is wrong physics, before any work is spent on it.
void check_stages(const std::vector<StageConfig>& stages, Domain domain) {
  std::string cause = concat("the input's domain is ", name(domain));
  for (const StageConfig& stage : stages) {
    stage.arguments.check_complete();
    if (is_logarithmic(domain) && !stage.info->needs_linear_input.empty()) {
      throw UsageError("the stage ", stage.label(), " cannot run here: ", cause, ", and ",
                       stage.info->needs_linear_input, "; move or remove it");
    }
    if (!is_logarithmic(domain)) cause = "it comes after " + stage.label();
    domain = stage.info->result.value_or(domain);
  }
}

/// A view has one exposure, whichever stage's `mas` gives it.
std::vector<double> planned_mas(const std::vector<StageConfig>& stages, int views) {
  std::vector<double> mas;
  for (const StageConfig& stage : stages) {
    if (!stage.arguments.has("mas")) continue;
    std::vector<double> own = stage.arguments.per_view("mas", views);
    if (!mas.empty() && own != mas)
      throw UsageError(stage.arguments.key("mas"), " differs from an earlier stage's; give one");
    mas = std::move(own);
  }
  return mas;
}

}  // namespace

Sweep resolve_sweep(Config& config, Size size, int views, DType stored_type) {
  Arguments& settings = config.settings;
  return {size,
          views,
          working_type(stored_type),
          settings.has("input.domain") ? settings.choice<Domain>("input.domain") : Domain::unknown,
          resolve_geometry(settings, size, views),
          planned_mas(config.stages, views)};
}

Recipe make_recipe(Config& config, Size size, int views, DType stored_type) {
  const Arguments& settings = config.settings;
  Recipe recipe;
  recipe.input = resolve_sweep(config, size, views, stored_type);
  recipe.saturation =
      settings.has("input.saturation") ? settings.number("input.saturation") : top_of(stored_type);
  if (settings.has("input.padding")) recipe.padding = settings.pair("input.padding");
  recipe.calibration.flat_is_air =
      settings.has("calibration.flat") && settings.value("calibration.flat") == Value("auto");
  recipe.stages = config.stages;
  check_stages(recipe.stages, recipe.input.domain);
  return recipe;
}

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
