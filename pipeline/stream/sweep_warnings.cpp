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

std::uint8_t flags_counted_in(const ViewCounts& counts) {
  return (counts[Counter::no_air] > 0 ? ViewFlag::kNoAir : 0) |
         (counts[Counter::air_saturated] > 0 ? ViewFlag::kAirSaturated : 0) |
         (counts[Counter::not_normalized] > 0 ? ViewFlag::kNotNormalized : 0);
}

void note_flags(std::uint64_t view, std::uint32_t flags, std::span<IndexList> flagged) {
  for (std::size_t i = 0; i < kViewFlags.size(); ++i) {
    if ((flags & kViewFlags[i].bit) != 0) flagged[i].add(view);
  }
}

}  // namespace

SweepWarnings::SweepWarnings(const Plan& plan, int views)
    : size_(plan.input.size),
      output_type_(plan.output.type),
      defects_(plan.defects),
      notes_(plan.notes),
      may_be_line_integrals_(plan.input.given_type() == DType::float32 &&
                             plan.input.domain == Domain::unknown && notes_.log_size.pixels() > 0),
      air_(plan.notes.air_searches, views),
      survey_(plan.survey.kernel),
      is_normalized_(plan.survey.is_normalized),
      judge_(plan.survey, plan.input.geometry.sweep_axis, views),
      counted_flags_(views) {}

ViewCounts SweepWarnings::add(std::uint64_t index, const ViewReadings& readings, const View& view,
                              const std::byte* frame) {
  ViewCounts counts = static_cast<const ViewCounts&>(readings);
  counts[Counter::outside] += notes_.unlit_pixels;
  counts.mean = survey_.frame.mean_of(readings.survey.profiles[1]);
  counts.region_mean = survey_.region.mean_of(readings.survey.region_rows);
  counts.flags = flags_counted_in(counts);
  if (!counted_flags_.empty()) counted_flags_[index] = counts.flags;
  // A view's own flat stands for its exposure, unless a stage also scales the view by its mAs.
  const std::vector<float>& flats = notes_.flat_levels;
  const float exposure = flats.empty() ? view.mas : flats[index] * (is_normalized_ ? view.mas : 1);
  counts.flags |= judge_.add(index, readings.survey, exposure, sort_dark_view(index, counts));
  if (counted_flags_.empty()) note_flags(index, counts.flags, flagged_);
  counts_ += counts;
  air_.add(index, counts);
  // If the input is line integrals, its air is 0, and so counts as clamped or as outside the field.
  const std::size_t dark = counts[Counter::clamped] + counts[Counter::outside];
  if (may_be_line_integrals_ && !looks_like_line_integrals_ && frame != nullptr &&
      dark >= std::max<std::size_t>(16, size_.pixels() / 100)) {
    looks_like_line_integrals_ = looks_like_line_integrals(frame, view.input_pitch, size_);
  }
  return counts;
}

std::vector<std::uint32_t> SweepWarnings::flags() const {
  std::vector<std::uint32_t> all = judge_.verdicts();
  std::ranges::transform(all, counted_flags_, all.begin(), std::bit_or());
  return all;
}

/// Notes where a view's pixels have no signal, and returns whether that is all over it.
bool SweepWarnings::sort_dark_view(std::uint64_t view, const ViewCounts& counts) {
  const auto share = [&](Counter counter, std::size_t pixels) {
    // Fewer than 8 pixels are put down to defects, in a frame of any size.
    return counts[counter] < 8 || pixels == 0 ? 0 : counts[counter] / static_cast<double>(pixels);
  };
  const stages::FrameZones zones{notes_.log_size};
  const double corners = share(Counter::clamped_in_corners, zones.corner_pixels());
  const double middle = share(Counter::clamped_in_middle, zones.middle_pixels());
  // Even in a blank view, noise lifts up to half of the pixels over the logarithm's floor.
  if (std::min(corners, middle) >= 0.4 || share(Counter::outside, notes_.field_pixels) >= 0.95) {
    dark_.add(view);
    return true;
  }
  has_lit_view_ = true;
  const bool has_shadow = notes_.field_pixels == 0 && corners >= 0.02 && corners > 8 * middle;
  if (has_shadow) shadowed_.add(view);
  if ((has_shadow ? middle : share(Counter::clamped, zones.size.pixels())) >= 0.001)
    starved_.add(view);
  return false;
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
  report_flags(warn);
  if (judge_.most_outshine_flat() && !is_normalized_ &&
      !looks_like_line_integrals_.value_or(false)) {
    warn(
        "the air is far brighter than the flat in most views, so the line integrals carry an "
        "offset; give a flat at the views' exposure, or add the stage `normalize` by air");
  }
  if (const IndexList mistaken = air_.mistaken(); !mistaken.empty()) {
    warn(mistaken.in_words("view") +
         ": later views show that there was no air, so the object's level was taken for it and the "
         "line integrals are too low; process the whole stack again, or give a flat");
  }
  report_dark_views(warn);
}

void SweepWarnings::report_flags(const Warn& warn) const {
  std::array<IndexList, kViewFlags.size()> flagged = flagged_;
  if (!counted_flags_.empty()) {
    for (std::uint64_t view = 0; const std::uint32_t own : flags())
      note_flags(view++, own, flagged);
  }
  for (std::size_t i = 0; i < kViewFlags.size(); ++i) {
    const ViewFlag& flag = kViewFlags[i];
    if (flag.bit == ViewFlag::kBlank && looks_like_line_integrals_.value_or(false)) continue;
    // Where all views are dark, none has the flag, but they still need its warning.
    const IndexList& views = flag.bit == ViewFlag::kBlank && !has_lit_view_ ? dark_ : flagged[i];
    if (!views.empty()) warn(concat(views.in_words("view"), ": ", flag.warning));
  }
}

void SweepWarnings::report_dark_views(const Warn& warn) const {
  if (looks_like_line_integrals_.value_or(false)) {
    return warn(
        "the input's values look like line integrals, whose logarithm would be taken twice; if "
        "they are, set input.domain=line_integral and leave out flat_field and log, and else set "
        "input.domain=counts");
  }
  const auto tell = [&](const IndexList& views, const char* what) {
    if (!views.empty()) warn(concat(views.in_words("view"), ": ", what));
  };
  tell(starved_,
       "photon starvation: some pixels have no signal and hit the floor of log, so the line "
       "integrals there are uncertain; `bin` before log pools their photons");
  tell(shadowed_,
       "a shadow along the border hits the floor of log, and a ramp filter would spread its edge; "
       "the stage `field`, before log, replaces it");
}

}  // namespace tomoprep
