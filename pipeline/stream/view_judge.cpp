#include "pipeline/stream/view_judge.hpp"

#include <algorithm>
#include <span>

#include "pipeline/stream/view_flags.hpp"

namespace tomoprep {
namespace {

/// A view under this share of the others' level has no signal: afterglow leaves a few per cent.
constexpr float kBlankShare = 0.08F;

}  // namespace

ViewJudge::ViewJudge(const SurveyPlan& plan, Axis sweep_axis, int views)
    : plan_(plan), sweep_axis_(sweep_axis), entries_(views) {}

bool ViewJudge::Track::is_blank(const Entry& next, int least) {
  const auto is_blank_beside = [&](const Entry& sound) {
    // With no dark, a blank view keeps the pedestal's level, but shows nothing of the object.
    return next.level < kBlankShare * sound.level ||
           (next.level < sound.level / 2 && sound.contrast > sound.level / 5 &&
            next.contrast < 0.04F * sound.contrast);
  };
  if (sound_ >= least && std::all_of(last_.begin(), last_.begin() + sound_, is_blank_beside))
    return true;
  if (next.is_lit) {
    last_ = {next, last_[0]};
    sound_ = std::min(sound_ + 1, 2);
  }
  return false;
}

std::uint32_t ViewJudge::add(std::uint64_t view, const ViewSurvey& survey, float mas,
                             bool is_dark) {
  const std::int64_t place = seen_++;
  const bool repeats = place > 0 && survey == last_;
  last_ = survey;
  repeats_ += repeats ? 1 : 0;
  Recent& own = recent_[place % recent_.size()] = {};
  if (plan_.has_signal) own.signal = {survey, mas, plan_};
  for (int back = 1; back <= std::min<std::int64_t>(kReach, place); ++back)
    own.ratios[back - 1] = own.signal.ratio_to(recent(place - back).signal);
  outshining_ += own.signal.outshines_flat() ? 1 : 0;

  // A view that is half read also has no signal in its middle and in some corners.
  is_dark = is_dark && !own.signal.is_lit();
  const Entry entry{static_cast<std::uint32_t>(view),
                    own.signal.level(),
                    own.signal.contrast(),
                    own.signal.is_lit(),
                    is_dark,
                    repeats,
                    0};
  if (place < std::ssize(entries_)) {
    entries_[place] = entry;
    if (place >= kReach) entries_[place - kReach].by_neighbours = compare(place - kReach);
  }
  if (track_.is_blank(entry, 1) || is_dark) return ViewFlag::kBlank;
  return repeats && 2 * repeats_ <= place ? ViewFlag::kDuplicate : compare(place);
}

std::vector<std::uint32_t> ViewJudge::verdicts() const {
  const std::int64_t count = std::min(seen_, std::ssize(entries_));
  std::vector<bool> is_dim(count);
  Track forward;
  Track backward;
  for (std::int64_t i = 0; i < count; ++i) {
    if (forward.is_blank(entries_[i], 2)) is_dim[i] = true;
    if (backward.is_blank(entries_[count - 1 - i], 2)) is_dim[count - 1 - i] = true;
  }
  // If most views are dim, the others are the odd ones, such as frames of air beside a thick
  // object.
  const bool few_are_dim = 2 * std::count(is_dim.begin(), is_dim.end(), true) < count;
  const bool some_have_signal =
      !std::ranges::all_of(std::span(entries_).first(count), &Entry::is_dark);

  std::vector<std::uint32_t> flags(entries_.size());
  for (std::int64_t i = 0; i < count; ++i) {
    const Entry& entry = entries_[i];
    std::uint32_t& flag = flags[entry.view];
    flag = i + kReach < seen_ ? entry.by_neighbours : compare(i);
    if (entry.repeats && 2 * repeats_ < seen_) flag = ViewFlag::kDuplicate;
    if ((is_dim[i] && few_are_dim) || (entry.is_dark && some_have_signal)) flag = ViewFlag::kBlank;
  }
  return flags;
}

const ViewJudge::Recent& ViewJudge::recent(std::int64_t place) const {
  return recent_[place % recent_.size()];
}

/// Compares a recent view with those of its neighbours that have come.
std::uint8_t ViewJudge::compare(std::int64_t place) const {
  if (!recent(place).signal.is_lit()) return 0;
  if (is_partial(place, Axis::x) || is_partial(place, Axis::y)) return ViewFlag::kPartial;
  return is_misexposed(place) ? ViewFlag::kExposure : 0;
}

bool ViewJudge::is_partial(std::int64_t place, Axis axis) const {
  const auto lacks = [&](int offset, float at_border) {
    return place + offset >= 0 && place + offset < seen_ &&
           recent(place).signal.lacks_band_of(recent(place + offset).signal, axis, at_border);
  };
  // A blade moves steadily, so it does not cover in one view what both neighbours show.
  constexpr float kNarrow = 1.0F / 64;
  if (place + 1 < seen_ && lacks(-1, kNarrow) && lacks(1, kNarrow)) return true;
  const float blade_step = axis == sweep_axis_ ? 0.1F : 0.04F;
  const auto side_shows_it = [&](int direction) {
    for (int away = 1; away <= kReach; ++away) {
      if (lacks(direction * away, blade_step * static_cast<float>(away))) return true;
    }
    return place + direction < 0 || place + direction == seen_;
  };
  return seen_ > 1 && side_shows_it(-1) && side_shows_it(1);
}

bool ViewJudge::is_misexposed(std::int64_t place) const {
  int neighbours = 0;
  int darker = 0;
  int brighter = 0;
  bool jumps = false;
  for (const int direction : {-1, 1}) {
    const int before = neighbours;
    for (int away = 1; away <= kReach; ++away) {
      const std::int64_t other = place + (std::int64_t{direction} * away);
      if (other < 0 || other >= seen_) break;
      const float later_over_earlier = recent(std::max(place, other)).ratios[away - 1];
      const float ratio = direction < 0 ? later_over_earlier : 1 / later_over_earlier;
      if (later_over_earlier == 0 || ratio > 1 / kBlankShare) continue;  // The neighbour is blank.
      darker += static_cast<int>(ratio < 0.75F);
      brighter += static_cast<int>(ratio > 1.25F);
      jumps = jumps || (neighbours == before && (ratio < 0.75F || ratio > 1.25F));
      ++neighbours;
    }
  }
  // Of two views, the darker is taken for the wrong one: pulses fail far more often than they
  // surge.
  if (neighbours < 2) return darker > 0;
  // A lasting change of the dose sets only one side's neighbours apart.
  const int most = std::max(darker, brighter);
  return jumps && 2 * most > neighbours && (most > kReach || neighbours <= kReach);
}

}  // namespace tomoprep
