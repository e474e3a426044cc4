#include "pipeline/stream/view_signal.hpp"

#include <algorithm>
#include <cmath>

namespace tomoprep {
namespace {

constexpr int kPatches = ViewSurvey::kMostCells;

/// The value that `percent` of the first `count` lie under. It reorders them, and so allocates
/// nothing.
float percentile(ViewSurvey::Means& values, int count, int percent) {
  float* place = values.data() + ((count - 1) * percent / 100);
  std::nth_element(values.data(), place, values.data() + count);
  return *place;
}

/// Whether a tenth of the patches that the flat lights are half as bright again as in the flat.
bool exceeds_flat(const ViewSurvey& survey, const SurveyPlan& plan) {
  const auto beam = [&](int i) { return plan.flat.patches[i] - plan.dark.patches[i]; };
  float top = 0;
  for (int i = 0; i < kPatches; ++i) top = std::max(top, beam(i));
  int lit = 0;
  int brighter = 0;
  for (int i = 0; i < kPatches; ++i) {
    if (!(beam(i) > top / 2)) continue;
    ++lit;
    brighter += survey.patches[i] - plan.dark.patches[i] > 1.5F * beam(i) ? 1 : 0;
  }
  return top > 0 && 10 * brighter > lit;
}

}  // namespace

ViewSignal::ViewSignal(const ViewSurvey& survey, float mas, const SurveyPlan& plan)
    : cells_(plan.kernel.frame.size), outshines_flat_(exceeds_flat(survey, plan)) {
  const auto less_dark = [&](const ViewSurvey::Means& own, const ViewSurvey::Means& dark) {
    ViewSurvey::Means signal;
    for (int i = 0; i < kPatches; ++i) signal[i] = made_finite((own[i] - dark[i]) / mas);
    return signal;
  };
  for (const std::size_t i : {0, 1}) {
    profiles_[i] = less_dark(survey.profiles[i], plan.dark.profiles[i]);
    tops_[i] = std::ranges::max(profiles_[i]);
  }
  ViewSurvey::Means values = patches_ = less_dark(survey.patches, plan.dark.patches);
  level_ = percentile(values, kPatches, 95);
  contrast_ = level_ - percentile(values, kPatches, 5);
  for (int i = 0; i < kPatches; ++i) {
    if (patches_[i] < level_ / 20 || survey.patches[i] >= 0.98F * plan.saturation) patches_[i] = 0;
  }

  // Neighbouring lines differ by their noise, which is about that of a patch.
  const Axis longer = cells_.width >= cells_.height ? Axis::x : Axis::y;
  const ViewSurvey::Means& profile = profiles_[index(longer)];
  const int steps = cells_.along(longer) - 1;
  for (int i = 0; i < steps; ++i) values[i] = std::abs(profile[i + 1] - profile[i]);
  is_lit_ = cells_.pixels() >= kPatches && level_ > 10 * percentile(values, steps, 50);
}

float ViewSignal::ratio_to(const ViewSignal& other) const {
  ViewSurvey::Means ratios;
  int count = 0;
  for (int i = 0; i < kPatches && is_lit_ && other.is_lit_; ++i) {
    if (patches_[i] > 0 && other.patches_[i] > 0) ratios[count++] = patches_[i] / other.patches_[i];
  }
  return count < ViewSurvey::kPatchesAcross ? 0 : percentile(ratios, count, 50);
}

bool ViewSignal::lacks_band_of(const ViewSignal& other, Axis axis, float at_border) const {
  const int lines = cells_.along(axis);
  if (lines < 16 || !other.is_lit_) return false;
  const ViewSurvey::Means& own = profiles_[index(axis)];
  const ViewSurvey::Means& theirs = other.profiles_[index(axis)];
  const float least_lit = other.tops_[index(axis)] / 20;
  // A weak exposure dims all lines alike.
  const float gain = tops_[index(axis)] / other.tops_[index(axis)];
  if (!(gain > 0)) return false;

  // With no dark, a line with no signal still reads the pedestal, so a quarter counts as lost. Away
  // from the border a dense object can be as dark as that, so there a band must have nothing left.
  const auto is_lost = [&](int i, float share) {
    return theirs[i] > least_lit && own[i] < share * std::min(gain, 1.0F) * theirs[i];
  };
  int widest = 0;
  for (const int step : {1, -1}) {
    int lost = 0;
    for (int i = step > 0 ? 0 : lines - 1; i >= 0 && i < lines; i += step) {
      if (!is_lost(i, 0.25F) && theirs[i] > least_lit) break;
      lost += is_lost(i, 0.25F) ? 1 : 0;
    }
    if (static_cast<float>(lost) >= std::max(2.0F, at_border * static_cast<float>(lines)))
      widest = std::max(widest, lost);
  }
  int gained = 0;
  for (int i = 0, run = 0, before = 0; i < lines; ++i) {
    const bool is_lit_here = own[i] > gain * least_lit;
    gained += is_lit_here && theirs[i] * gain < own[i] / 4 ? 1 : 0;
    if (is_lit_here && before > 0 && run >= std::max(2, lines / 64)) widest = std::max(widest, run);
    before += is_lit_here ? 1 : 0;
    run = is_lit_here ? 0 : run + (is_lost(i, 0.02F) ? 1 : 0);
  }
  // A shadow that has moved uncovers as many lines as it covers.
  return widest > 2 * gained;
}

}  // namespace tomoprep
