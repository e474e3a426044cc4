#include "pipeline/stream/air_survey.hpp"

#include <algorithm>

#include "kernels/air_level.hpp"

namespace tomoprep {
namespace {

/// For each view, the nearest view that shows air; on a tie, the earlier. -1 if no view shows air.
std::vector<int> donors_of(const std::vector<bool>& shows_air) {
  const auto count = static_cast<int>(shows_air.size());
  std::vector<int> donors(count, -1);
  for (int i = 0, last = -1; i < count; ++i) donors[i] = last = shows_air[i] ? i : last;
  for (int i = count - 1, next = -1; i >= 0; --i) {
    if (shows_air[i]) next = i;
    if (next >= 0 && (donors[i] < 0 || next - i < i - donors[i])) donors[i] = next;
  }
  return donors;
}

}  // namespace

AirSurvey::AirSurvey(int searches, int views)
    : searches_(std::min(searches, kAirSearches)), room_(searches > 0 ? views : 0) {
  entries_.reserve(room_);
}

void AirSurvey::add(std::uint64_t view, const ViewCounts& counts) {
  if (entries_.size() < room_) entries_.push_back({view, counts.air});
}

std::vector<float> AirSurvey::judge(int search) const {
  const auto count = static_cast<int>(entries_.size());
  const auto reading = [&](int i) { return entries_[i].readings[search]; };
  const auto per_mas = [&](const Entry& entry) {
    return entry.readings[search].peak / entry.readings[search].mas;
  };
  // From the brightest view outwards, compare each peak with the level that its neighbour predicts.
  const auto brightest =
      static_cast<int>(std::ranges::max_element(entries_, {}, per_mas) - entries_.begin());
  std::vector<bool> shows_air(count);
  for (const int step : {1, -1}) {
    AirTrack track{};
    for (int i = brightest; i >= 0 && i < count; i += step) {
      AirReading next = reading(i);
      const float back = step < 0 && i < brightest ? reading(i + 1).ratio : 0;
      if (step < 0) next.ratio = back > 0 ? 1 / back : 0;
      shows_air[i] = track.follow(next);
    }
  }
  const std::vector<int> donors = donors_of(shows_air);
  std::vector<float> levels(count);
  for (int i = 0; i < count; ++i) {
    const int donor = donors[i];
    if (donor >= 0)
      levels[i] = donor == i ? reading(i).peak : per_mas(entries_[donor]) * reading(i).mas;
  }
  return levels;
}

bool AirSurvey::revise(std::vector<AirLevels>& levels) const {
  for (int search = 0; search < searches_ && !entries_.empty(); ++search) {
    const bool is_given =
        std::ranges::any_of(levels, [&](const auto& one) { return one[search] > 0; });
    const std::vector<float> best = judge(search);
    const auto used = [&](const Entry& entry) { return entry.readings[search].level; };
    if (is_given || std::ranges::equal(entries_, best, {}, used)) continue;
    levels.resize(room_);
    for (std::size_t i = 0; i < best.size(); ++i) levels[entries_[i].view][search] = best[i];
    return std::ranges::max(best) > 0;
  }
  return false;
}

IndexList AirSurvey::mistaken() const {
  IndexList views;
  for (int search = 0; search < searches_ && views.empty() && !entries_.empty(); ++search) {
    const std::vector<float> best = judge(search);
    for (std::size_t i = 0; i < best.size(); ++i) {
      const AirReading& reading = entries_[i].readings[search];
      if (reading.level == reading.peak && best[i] > reading.peak) views.add(entries_[i].view);
    }
  }
  return views;
}

}  // namespace tomoprep
