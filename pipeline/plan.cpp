#include "pipeline/plan.hpp"

#include <algorithm>
#include <cmath>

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

void check_size(const char* what, Size size, Size frames) {
  if (size.pixels() != 0 && size != frames) {
    throw DataError("the ", what, " is ", size, " but the frames are ", frames);
  }
}

}  // namespace

Recipe make_recipe(Config& config, Size size, int views, DType stored_type) {
  Arguments& settings = config.settings;
  Recipe recipe;
  recipe.input = {
      size, views, working_type(stored_type),
      settings.has("input.domain") ? settings.choice<Domain>("input.domain") : Domain::unknown,
      resolve_geometry(settings, size, views)};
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

View Plan::view(int index, const std::byte* from, std::byte* to) const {
  View view;
  view.input = from;
  view.output = to;
  view.input_pitch = static_cast<std::uint32_t>(input_pitch());
  view.output_pitch = static_cast<std::uint32_t>(output_pitch());
  view.index = index;
  if (input.geometry.has_poses()) {
    const Pose pose = input.geometry.pose(index);
    view.angles = {static_cast<float>(pose.source_u), static_cast<float>(pose.source_z),
                   static_cast<float>(std::sin(pose.ray_angle)),
                   static_cast<float>(std::cos(pose.ray_angle))};
  }
  return view;
}

Plan make_plan(Recipe recipe, bool fuse) {
  if (recipe.output_type != DType::float32 && recipe.output_type != DType::float16) {
    throw UsageError("the output's type must be float32 or float16, not ",
                     name(recipe.output_type));
  }
  check_size("dark", recipe.calibration.dark.size, recipe.input.size);
  check_size("flat", recipe.calibration.flat.size, recipe.input.size);
  check_size("bad-pixel map", recipe.calibration.bad_pixels.size, recipe.input.size);

  Scene scene;
  scene.size = recipe.input.size;
  scene.detector_size = recipe.input.size;
  scene.saturation = recipe.saturation;
  scene.views = recipe.input.views;
  scene.domain = recipe.input.domain;
  scene.geometry = recipe.input.geometry;
  scene.calibration = std::move(recipe.calibration);
  scene.load_images = std::move(recipe.load_images);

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
  }
  plan.output = {scene.size, scene.views, recipe.output_type, scene.domain, scene.geometry};
  planner.finish();
  plan.defects = scene.defects;
  return plan;
}

}  // namespace tomoprep
