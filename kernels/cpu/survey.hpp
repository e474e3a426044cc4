#pragma once

#include "kernels/survey.hpp"

namespace tomoprep::cpu {

/// Surveys one view, on the threads of the caller's arena.
void take_survey(const Survey& survey, const View& view, PlanMemory memory, ViewSurvey& result);

}  // namespace tomoprep::cpu
