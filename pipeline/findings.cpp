#include "pipeline/findings.hpp"

#include <algorithm>

namespace tomoprep {

Findings::Findings(const Plan& plan)
    : size_(plan.input.size),
      output_type_(plan.output.type),
      defects_(plan.defects),
      replaces_shadow_(plan.replaces_shadow) {}

void Findings::add(const Counts& view) {
  counts_ += view;
  // A shadow covers a whole side, and noise lifts about half of it over the floor. Defects that
  // happen to lie on the border are far fewer.
  const auto shadow =
      static_cast<std::uint32_t>(std::max(4, std::min(size_.width, size_.height) / 8));
  if (view[Counter::clamped_on_border] >= shadow) ++shadowed_views_;
}

void Findings::report(const Warn& warn) const {
  const auto tell = [&](std::uint64_t count, const char* noun, const std::string& what) {
    if (count > 0) warn(concat(counted(count, noun), ": ", what));
  };
  if (2 * defects_.dead > size_.pixels()) {
    tell(defects_.dead, "dead pixel",
         "the flat is mostly not above the dark; are the two swapped?");
  }
  tell(defects_.unrepaired, "bad pixel",
       "left unrepaired, with no good pixel within bad_pixels.max_radius");
  tell(counts_[Counter::non_finite], "non-finite input sample", "read as 0");
  tell(counts_[Counter::overflowed], "result",
       concat("overflowed, and clamped to the range of ", name(output_type_)));
  tell(counts_[Counter::not_normalized], "frame",
       "left as it was by normalize, whose divisor was not positive");
  tell(counts_[Counter::no_air], "view",
       "no air shows as a clear peak, so the level that was taken for it may be the object's; give "
       "a flat, or a roi in air");
  tell(counts_[Counter::air_saturated], "view",
       "the air is saturated, so the line integrals carry an unknown offset; give the true level "
       "with --flat NUMBER");
  if (!replaces_shadow_) {
    tell(
        shadowed_views_, "view",
        "a shadow along the border hits the floor of log, and a ramp filter would spread its edge; "
        "the stage `field`, before log, replaces it");
  }
}

}  // namespace tomoprep
