#include "pipeline/stream/sweep_warnings.hpp"

#include <algorithm>
#include <cstring>

#include "stages/log.hpp"

namespace tomoprep {
namespace {

/// Guesses from a grid of samples whether a float32 frame holds line integrals: small numbers that
/// start from 0 in air. Counts are larger, transmissions end at 1, and pure noise is symmetric
/// about 0.
bool looks_like_line_integrals(const std::byte* frame, std::size_t pitch, Size size) {
  constexpr int kSide = 40;
  std::array<float, kSide * kSide> values{};
  for (int i = 0; i < kSide * kSide; ++i) {
    const int x = ((2 * (i % kSide)) + 1) * size.width / (2 * kSide);
    const int y = ((2 * (i / kSide)) + 1) * size.height / (2 * kSide);
    std::memcpy(&values[i], frame + (y * pitch) + (x * sizeof(float)), sizeof(float));
    values[i] = made_finite(values[i]);
  }
  std::ranges::sort(values);
  const float low = values[values.size() / 100];
  const float high = values[values.size() * 99 / 100];
  return high > 0 && high < 20 && (high < 0.8F || high > 1.25F) && low > -high / 4;
}

}  // namespace

std::vector<std::string_view> flags_of(const ViewCounts& counts) {
  std::vector<std::string_view> names;
  for (const ViewFlag& flag : kViewFlags) {
    if (counts[flag.counter] > 0) names.push_back(flag.name);
  }
  return names;
}

SweepWarnings::SweepWarnings(const Plan& plan, int views)
    : size_(plan.input.size),
      output_type_(plan.output.type),
      defects_(plan.defects),
      notes_(plan.notes),
      may_be_line_integrals_(plan.input.type == DType::float32 &&
                             plan.input.domain == Domain::unknown && notes_.log_size.pixels() > 0),
      air_(plan.notes.air_searches, views) {}

void SweepWarnings::add(std::uint64_t view, const ViewCounts& counts, const std::byte* frame,
                        std::size_t pitch) {
  counts_ += counts;
  air_.add(view, counts);
  for (std::size_t i = 0; i < kViewFlags.size(); ++i) {
    if (counts[kViewFlags[i].counter] > 0) flagged_[i].add(view);
  }
  sort_dark_view(view, counts);
  // If the input is line integrals, its air is 0, and so counts as clamped or as outside the field.
  const std::size_t dark = counts[Counter::clamped] + counts[Counter::outside];
  if (may_be_line_integrals_ && !looks_like_line_integrals_ && frame != nullptr &&
      dark >= std::max<std::size_t>(16, size_.pixels() / 100)) {
    looks_like_line_integrals_ = looks_like_line_integrals(frame, pitch, size_);
  }
}

void SweepWarnings::sort_dark_view(std::uint64_t view, const ViewCounts& counts) {
  const auto share = [&](Counter counter, std::size_t pixels) {
    // Fewer than 8 pixels are put down to defects, in a frame of any size.
    return counts[counter] < 8 || pixels == 0 ? 0 : counts[counter] / static_cast<double>(pixels);
  };
  const stages::FrameZones zones{notes_.log_size};
  const double corners = share(Counter::clamped_in_corners, zones.corner_pixels());
  const double middle = share(Counter::clamped_in_middle, zones.middle_pixels());
  // Even in a blank view, noise lifts up to half of the pixels over the logarithm's floor.
  if (std::min(corners, middle) >= 0.4 || share(Counter::outside, notes_.field_pixels) >= 0.95)
    return blank_.add(view);
  const bool has_shadow = notes_.field_pixels == 0 && corners >= 0.02 && corners > 8 * middle;
  if (has_shadow) shadowed_.add(view);
  if ((has_shadow ? middle : share(Counter::clamped, zones.size.pixels())) >= 0.001)
    starved_.add(view);
}

void SweepWarnings::report(const Warn& warn) const {
  const auto tell = [&](std::uint64_t count, const char* noun, const std::string& what) {
    if (count > 0) warn(concat(counted(count, noun), ": ", what));
  };
  tell(defects_.unrepaired, "bad pixel",
       "left unrepaired, with no good pixel within bad_pixels.max_radius");
  tell(counts_[Counter::non_finite], "non-finite input sample", "read as 0");
  tell(counts_[Counter::overflowed], "result",
       concat("overflowed, and clamped to the range of ", name(output_type_)));
  for (std::size_t i = 0; i < kViewFlags.size(); ++i) {
    if (!flagged_[i].empty())
      warn(concat(flagged_[i].in_words("view"), ": ", kViewFlags[i].warning));
  }
  if (const IndexList mistaken = air_.mistaken(); !mistaken.empty()) {
    warn(mistaken.in_words("view") +
         ": later views show that there was no air, so the object's level was taken for it and the "
         "line integrals are too low; process the whole stack again, or give a flat");
  }
  report_dark_views(warn);
}

void SweepWarnings::report_dark_views(const Warn& warn) const {
  if (looks_like_line_integrals_.value_or(false)) {
    return warn(
        "the input's values look like line integrals, whose logarithm would be taken twice; if "
        "they "
        "are, set input.domain=line_integral and leave out flat_field and log, and else set "
        "input.domain=counts");
  }
  const auto tell = [&](const IndexList& views, const char* what) {
    if (!views.empty()) warn(concat(views.in_words("view"), ": ", what));
  };
  tell(blank_, "blank, with no signal above the dark; check the exposure and the dark");
  tell(starved_,
       "photon starvation: some pixels have no signal and hit the floor of log, so the line "
       "integrals there are uncertain; `bin` before log pools their photons");
  tell(shadowed_,
       "a shadow along the border hits the floor of log, and a ramp filter would spread its edge; "
       "the stage `field`, before log, replaces it");
}

}  // namespace tomoprep
