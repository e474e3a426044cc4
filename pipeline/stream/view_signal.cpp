#include "pipeline/stream/view_signal.hpp"

#include <algorithm>
#include <cmath>

namespace tomoprep {
namespace {

constexpr int kPatches = ViewSurvey::kMostCells;

/// Returns the value that `percent` of the first `count` lie under. A GPU finishes a view in 20
/// microseconds, and std::nth_element's mispredicted branches would take longer than that.
float percentile(ViewSurvey::Means values, int count, int percent) {
  ViewSurvey::Means spare;
  float* lower = values.data();
  float* higher = spare.data();
  for (int rank = (count - 1) * percent / 100;;) {
    const float pivot = lower[count / 2];
    int below = 0;
    int above = 0;
    for (int i = 0; i < count; ++i) {
      const float value = lower[i];
      lower[below] = higher[above] = value;
      below += static_cast<int>(value < pivot);
      above += static_cast<int>(value > pivot);
    }
    if (rank >= below && rank < count - above) return pivot;
    if (rank < below) {
      count = below;
    } else {
      rank -= count - above;
      count = above;
      std::swap(lower, higher);
    }
  }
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

/// Two views' profiles along one axis. Each function counts lines.
struct Profiles {
  /// With no dark, a line with no signal still reads the pedestal, so a quarter counts as lost.
  static constexpr float kLostShare = 0.25F;

  const float* own;
  const float* theirs;
  int lines;
  float gain;       ///< Of `own` over `theirs`.
  float least_lit;  ///< In `theirs`.

  [[nodiscard]] bool is_dim(int i, float share) const {
    return own[i] < share * std::min(gain, 1.0F) * theirs[i];
  }
  [[nodiscard]] bool is_lit(int i) const { return own[i] > gain * least_lit; }

  /// Nearly every view has none, which this loop finds out in vectors.
  [[nodiscard]] int dimmed() const {
    int count = 0;
    for (int i = 0; i < lines; ++i) count += static_cast<int>(is_dim(i, kLostShare));
    return count;
  }

  /// From the first line with a step of 1, or from the last with -1.
  [[nodiscard]] int lost_at_border(int step) const {
    int lost = 0;
    for (int i = step > 0 ? 0 : lines - 1; i >= 0 && i < lines; i += step) {
      if (!(theirs[i] > least_lit)) continue;
      if (!is_dim(i, kLostShare)) break;
      ++lost;
    }
    return lost;
  }

  /// The widest band between lit lines. A dense object is dark too, so a band must have nothing
  /// left.
  [[nodiscard]] int lost_inside() const {
    int widest = 0;
    for (int i = 0, run = 0, before = 0; i < lines; ++i) {
      if (is_lit(i) && before > 0 && run >= std::max(2, lines / 64)) widest = std::max(widest, run);
      before += static_cast<int>(is_lit(i));
      run = is_lit(i) ? 0 : run + static_cast<int>(theirs[i] > least_lit && is_dim(i, 0.02F));
    }
    return widest;
  }

  [[nodiscard]] int gained() const {
    int count = 0;
    for (int i = 0; i < lines; ++i)
      count += static_cast<int>(is_lit(i) && theirs[i] * gain < own[i] / 4);
    return count;
  }
};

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
  patches_ = less_dark(survey.patches, plan.dark.patches);
  level_ = percentile(patches_, kPatches, 95);
  contrast_ = level_ - percentile(patches_, kPatches, 5);
  for (int i = 0; i < kPatches; ++i) {
    if (patches_[i] < level_ / 20 || survey.patches[i] >= 0.98F * plan.saturation) patches_[i] = 0;
  }

  // Neighbouring lines differ by their noise, which is about that of a patch.
  const Axis longer = cells_.width >= cells_.height ? Axis::x : Axis::y;
  const ViewSurvey::Means& profile = profiles_[index(longer)];
  const int steps = cells_.along(longer) - 1;
  ViewSurvey::Means changes{};
  for (int i = 0; i < steps; ++i) changes[i] = std::abs(profile[i + 1] - profile[i]);
  is_lit_ = cells_.pixels() >= kPatches && level_ > 10 * percentile(changes, steps, 50);
}

float ViewSignal::ratio_to(const ViewSignal& other) const {
  if (!is_lit_ || !other.is_lit_) return 0;
  int alike = 0;
  int shared = 0;
  for (int i = 0; i < kPatches; ++i) {
    const float least = std::min(patches_[i], other.patches_[i]);
    shared += static_cast<int>(least > 0);
    alike += static_cast<int>(std::abs(patches_[i] - other.patches_[i]) < 0.1F * least);
  }
  if (shared < ViewSurvey::kPatchesAcross) return 0;
  if (2 * alike > shared) return 1;

  ViewSurvey::Means ratios{};
  int count = 0;
  for (int i = 0; i < kPatches; ++i) {
    if (patches_[i] > 0 && other.patches_[i] > 0) ratios[count++] = patches_[i] / other.patches_[i];
  }
  return percentile(ratios, count, 50);
}

bool ViewSignal::lacks_band_of(const ViewSignal& other, Axis axis, float at_border) const {
  const int lines = cells_.along(axis);
  if (lines < 16 || !other.is_lit_) return false;
  // A weak exposure dims all lines alike.
  const float gain = tops_[index(axis)] / other.tops_[index(axis)];
  const Profiles both{profiles_[index(axis)].data(), other.profiles_[index(axis)].data(), lines,
                      gain, other.tops_[index(axis)] / 20};
  if (!(gain > 0) || both.dimmed() < 2) return false;
  int widest = both.lost_inside();
  for (const int lost : {both.lost_at_border(1), both.lost_at_border(-1)}) {
    if (static_cast<float>(lost) >= std::max(2.0F, at_border * static_cast<float>(lines)))
      widest = std::max(widest, lost);
  }
  // A shadow that has moved uncovers as many lines as it covers.
  return widest > 2 * both.gained();
}

}  // namespace tomoprep
