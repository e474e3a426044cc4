#pragma once

#include "kernels/survey.hpp"
#include "pipeline/plan/inputs.hpp"

namespace tomoprep {

/// The survey of each view's input, and what the host needs to interpret it.
struct SurveyPlan {
  Survey kernel;
  ViewSurvey dark;
  ViewSurvey flat;  ///< With the dark still in it. All 0 if there is no flat.
  float saturation = 0;
  /// Whether the input is known to follow the beam, so that its levels can be judged.
  bool has_signal = false;
  /// Whether a stage scales the views, so that they need not have the flat's exposure.
  bool is_normalized = false;
};

SurveyPlan plan_survey(const PlanInputs& inputs, Builder& builder);

}  // namespace tomoprep
