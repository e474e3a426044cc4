#pragma once

#include <cstdint>
#include <vector>

#include "pipeline/stream/view_signal.hpp"

namespace tomoprep {

/// Finds the views that are blank, partial, duplicate or wrongly exposed, by comparing each with
/// its neighbours. A view gets one of those flags at most. Adding a view allocates nothing.
class ViewJudge {
 public:
  /// It keeps the verdicts of up to `views` views.
  ViewJudge(const SurveyPlan& plan, Axis sweep_axis, int views);

  /// Returns the view's flag as far as the views before it tell. `is_dark` says whether the stages
  /// have found hardly a pixel with signal.
  std::uint32_t add(std::uint64_t view, const ViewSurvey& survey, float mas, bool is_dark);

  /// Each view's flag, by all the views so far.
  [[nodiscard]] std::vector<std::uint32_t> verdicts() const;

  [[nodiscard]] bool most_outshine_flat() const { return 2 * outshining_ > seen_; }

 private:
  /// How many views on either side are neighbours.
  static constexpr int kReach = 3;

  struct Recent {
    ViewSignal signal;
    std::array<float, kReach> ratios{};  ///< To each of the views before it, the nearest first.
  };

  struct Entry {
    std::uint32_t view;
    float level;
    float contrast;
    bool is_lit;
    bool is_dark;
    bool repeats;
    std::uint8_t
        by_neighbours;  ///< The flag `partial` or `exposure`, once its neighbours are known.
  };

  /// Follows the level of the sound views through a sweep, in either direction.
  class Track {
   public:
    /// Whether the next view is blank beside at least `least` earlier ones.
    bool is_blank(const Entry& next, int least);

   private:
    std::array<Entry, 2> last_{};
    int sound_ = 0;
  };

  [[nodiscard]] const Recent& recent(std::int64_t place) const;
  [[nodiscard]] std::uint8_t compare(std::int64_t place) const;
  [[nodiscard]] bool is_partial(std::int64_t place, Axis axis) const;
  [[nodiscard]] bool is_misexposed(std::int64_t place) const;

  SurveyPlan plan_;
  Axis sweep_axis_;
  std::vector<Entry> entries_;
  std::array<Recent, (2 * kReach) + 1> recent_{};
  ViewSurvey last_;
  Track track_;
  std::int64_t seen_ = 0;
  std::int64_t repeats_ = 0;
  std::int64_t outshining_ = 0;
};

}  // namespace tomoprep
