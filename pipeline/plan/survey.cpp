#include "pipeline/plan/survey.hpp"

#include <algorithm>
#include <limits>

namespace tomoprep {
namespace {

/// The means of a map's cells, which are 0 for an empty map.
std::vector<float> cells_of(const FloatFrame& map, const SurveyGrid& grid) {
  std::vector<float> cells(grid.size.pixels());
  for (int i = 0; i < std::ssize(cells) && !map.empty(); ++i) {
    cells[i] =
        grid.mean<float>(reinterpret_cast<const std::byte*>(map.pixels.data()),
                         sizeof(float) * map.size.width, i % grid.size.width, i / grid.size.width);
  }
  return cells;
}

ViewSurvey summary_of(const std::vector<float>& cells, const SurveyGrid& grid) {
  ViewSurvey survey;
  for (int i = 0; i < ViewSurvey::kMostCells; ++i) {
    for (const Axis axis : {Axis::x, Axis::y})
      survey.profiles.at(index(axis)).at(i) = grid.profile(cells.data(), axis, i);
    survey.patches.at(i) = grid.patch(cells.data(), i);
  }
  return survey;
}

std::vector<float> gains_of(std::vector<float> flat, const std::vector<float>& dark) {
  std::ranges::transform(flat, dark, flat.begin(), std::minus());
  const float top = std::ranges::max(flat);
  for (float& value : flat) value = !(top > 0) ? 1 : value > top / 10 ? top / value : 0;
  return flat;
}

}  // namespace

SurveyPlan plan_survey(const PlanInputs& inputs, Builder& builder) {
  // A million pixels leave the figures far more exact than they are judged, and cost a tenth of
  // reading a large frame.
  constexpr std::size_t kMostPixels = 1 << 20;
  const SweepInfo& input = inputs.input;
  SurveyPlan plan;
  plan.saturation = static_cast<float>(inputs.saturation);
  Survey& kernel = plan.kernel;
  kernel.type = input.type;
  kernel.frame = SurveyGrid::over(whole(input.size), kMostPixels);
  if (const Rect region = inputs.region; region != Rect{}) {
    if (region.x < 0 || region.y < 0 || region.width < 1 || region.height < 1 ||
        region.width > input.size.width - region.x ||
        region.height > input.size.height - region.y) {
      throw UsageError("the region of ", region.size(), " at (", region.x, ", ", region.y,
                       ") does not lie within the frames of ", input.size);
    }
    kernel.region = SurveyGrid::over(region, std::numeric_limits<std::size_t>::max());
  }
  kernel.cells = builder.per_view<float>(kernel.frame.size.pixels() + kernel.region.size.pixels());

  const CalibrationMaps& maps = inputs.calibration;
  const std::vector<float> dark = cells_of(maps.dark, kernel.frame);
  const std::vector<float> flat = cells_of(maps.flat, kernel.frame);
  plan.dark = summary_of(dark, kernel.frame);
  plan.flat = summary_of(flat, kernel.frame);
  plan.has_signal = inputs.has_signal();
  plan.is_normalized = std::ranges::any_of(
      inputs.stages, [](const StageConfig& stage) { return stage.info->rank == Rank::normalize; });
  if (inputs.draws_thumbnails) {
    kernel.draws_thumbnail = true;
    kernel.is_logarithmic = is_logarithmic(input.domain);
    kernel.dark = builder.table(dark);
    kernel.gain = builder.table(gains_of(flat, dark));
  }
  return plan;
}

}  // namespace tomoprep
