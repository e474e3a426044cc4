#pragma once

// What one view's survey shows of the beam, and how two views compare.

#include "pipeline/plan/survey.hpp"

namespace tomoprep {

/// A view's survey less the dark's, for each mAs.
class ViewSignal {
 public:
  ViewSignal() = default;
  ViewSignal(const ViewSurvey& survey, float mas, const SurveyPlan& plan);

  /// The signal in the brighter part of the view.
  [[nodiscard]] float level() const { return level_; }
  /// How far that lies above the darker part.
  [[nodiscard]] float contrast() const { return contrast_; }
  /// Whether the level stands out from the noise.
  [[nodiscard]] bool is_lit() const { return is_lit_; }
  /// Whether the view is far brighter than the flat.
  [[nodiscard]] bool outshines_flat() const { return outshines_flat_; }

  /// The median ratio of this view's patches to the other's. 0 if they cannot be compared.
  /// Exactly 1 if most of them agree within a tenth.
  [[nodiscard]] float ratio_to(const ViewSignal& other) const;

  /// Whether a band of lines that lie across `axis` has lost the signal that `other` has there. A
  /// band at the border must take up the share `at_border`, which leaves room for a moving blade.
  [[nodiscard]] bool lacks_band_of(const ViewSignal& other, Axis axis, float at_border) const;

 private:
  std::array<ViewSurvey::Means, 2> profiles_{};
  ViewSurvey::Means patches_{};  ///< 0 where a patch is dim or saturated.
  std::array<float, 2> tops_{};  ///< Each profile's greatest value.
  Size cells_;
  float level_ = 0;
  float contrast_ = 0;
  bool is_lit_ = false;
  bool outshines_flat_ = false;
};

}  // namespace tomoprep
