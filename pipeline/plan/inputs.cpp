#include "pipeline/plan/inputs.hpp"

#include <algorithm>
#include <cmath>

namespace tomoprep {
namespace {

/// Refuses a physically wrong stage list, before any work is spent on it.
void check_stages(const std::vector<StageConfig>& stages, Domain domain) {
  std::string cause = concat("the input's domain is ", name(domain));
  for (const StageConfig& stage : stages) {
    stage.arguments.check_complete();
    if (is_logarithmic(domain) && !stage.info->needs_linear_input.empty()) {
      throw UsageError("the stage ", stage.label(), " cannot run here: ", cause, ", and ",
                       stage.info->needs_linear_input, "; move or remove it");
    }
    if (!is_logarithmic(domain)) cause = "it comes after " + stage.label();
    domain = stage.domain_after(domain);
  }
}

/// Each view's planned mAs, from the stages' `mas` keys. A view has one exposure, so all stages
/// must agree.
std::vector<double> planned_mas(const std::vector<StageConfig>& stages, const Selection& views) {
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

bool PlanInputs::has_signal() const {
  if (input.domain != Domain::unknown) return !is_logarithmic(input.domain);
  return std::ranges::any_of(stages, [](const StageConfig& stage) {
    return stage.info->rank == Rank::flat_field || stage.info->rank == Rank::log;
  });
}

SweepInfo resolve_sweep(Configuration& config, Size size, const Selection& views,
                        DType stored_type) {
  Arguments& settings = config.settings;
  if (settings.has("geometry.poses") && config.poses_size.value_or(size) != size) {
    throw DataError(config.poses_file.string(), ": has poses for frames of ",
                    config.poses_size.value(), ", but the input's are ", size,
                    "; calibrate with the same binning and region, or change its steps and size");
  }
  return {size,
          views.views(),
          working_type(stored_type),
          settings.has("input.domain") ? settings.choice<Domain>("input.domain") : Domain::unknown,
          resolve_geometry(settings, size, views),
          planned_mas(config.stages, views),
          views.periods()};
}

void offer_mas(SweepInfo& sweep, std::span<const double> mas) {
  const auto is_exposure = [](double one) {
    return std::isnormal(static_cast<float>(one)) && one > 0;
  };
  if (sweep.mas.empty() && std::ssize(mas) == sweep.views && std::ranges::all_of(mas, is_exposure))
    sweep.mas.assign(mas.begin(), mas.end());
}

PlanInputs make_plan_inputs(Configuration& config, Size size, const Selection& views,
                            DType stored_type) {
  const Arguments& settings = config.settings;
  PlanInputs inputs;
  inputs.input = resolve_sweep(config, size, views, stored_type);
  inputs.selection = views;
  inputs.saturation =
      settings.has("input.saturation") ? settings.number("input.saturation") : top_of(stored_type);
  inputs.is_integer = kind_of(stored_type) != NumberKind::real;
  if (settings.has("input.padding")) inputs.padding = settings.pair("input.padding");
  inputs.calibration.flat_is_air =
      settings.has("calibration.flat") && settings.value("calibration.flat") == Value("auto");
  inputs.slices = slice_heights(settings);
  config.resume_default_stages(inputs.input.domain);
  inputs.stages = config.stages;
  check_stages(inputs.stages, inputs.input.domain);
  return inputs;
}

}  // namespace tomoprep
