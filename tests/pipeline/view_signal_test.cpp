#include "pipeline/stream/view_signal.hpp"

#include <algorithm>

#include "pipeline/stream/view_flags.hpp"
#include "pipeline/stream/view_judge.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {
namespace {

SurveyPlan survey_of_square_panel() {
  SurveyPlan plan;
  plan.kernel.frame = SurveyGrid::over(whole({1024, 1024}), 1 << 20);
  plan.saturation = 65535;
  plan.has_signal = true;
  return plan;
}

/// Surveys a noisy view at `level`, in which one row of patches is at `in_row` instead.
ViewSurvey survey_with_row(float level, int row, float in_row) {
  ViewSurvey survey;
  for (ViewSurvey::Means* means : {&survey.patches, &survey.profiles.at(0), &survey.profiles.at(1)})
    std::ranges::copy(random_frame({16, 16}, level, level + 2).pixels, means->begin());
  for (int i = 0; i < ViewSurvey::kPatchesAcross; ++i)
    survey.patches.at((row * ViewSurvey::kPatchesAcross) + i) += in_row - level;
  return survey;
}

TEST_CASE("a view's level and contrast are percentiles wherever the object lies") {
  const int row = GENERATE(range(0, ViewSurvey::kPatchesAcross));
  const ViewSurvey survey = survey_with_row(1000, row, 400);
  ViewSurvey::Means sorted = survey.patches;
  std::ranges::sort(sorted);
  const ViewSignal signal(survey, 1, survey_of_square_panel());
  CAPTURE(row);
  CHECK(signal.level() == sorted[242]);
  CHECK(signal.contrast() == sorted[242] - sorted[12]);
}

TEST_CASE("a view of the pedestal alone is blank wherever the others show a small object") {
  const int row = GENERATE(range(0, ViewSurvey::kPatchesAcross));
  ViewJudge judge(survey_of_square_panel(), Axis::x, 5);
  for (int view = 0; view < 5; ++view) {
    judge.add(view, view == 3 ? survey_with_row(300, row, 300) : survey_with_row(1000, row, 400), 1,
              false);
  }
  CAPTURE(row);
  CHECK(judge.verdicts() == std::vector<std::uint32_t>{0, 0, 0, ViewFlag::kBlank, 0});
}

}  // namespace
}  // namespace tomoprep::test
