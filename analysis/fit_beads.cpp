#include "analysis/fit_beads.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/bead_checks.hpp"
#include "base/least_squares.hpp"
#include "base/order_statistics.hpp"
#include "data/geometry.hpp"

namespace tomoprep {
namespace {

double apart(Point2 a, Point2 b) { return std::hypot(a[0] - b[0], a[1] - b[1]); }

/// Three shifts in mm, then three turns in radians about the layout's centre.
using Holder = std::array<double, 6>;

std::vector<Vector3> placed(const std::vector<Vector3>& layout, const Holder& holder) {
  Vector3 centre;
  for (const Vector3& bead : layout)
    centre = centre + ((1.0 / static_cast<double>(layout.size())) * bead);
  const Vector3 turn(holder[3], holder[4], holder[5]);
  const double angle = turn.length();
  const Vector3 axis = angle > 0 ? turn.normalized() : Vector3();
  std::vector<Vector3> beads;
  for (const Vector3& bead : layout) {
    const Vector3 arm = bead - centre;
    beads.push_back(bead + Vector3(holder[0], holder[1], holder[2]) +
                    (std::sin(angle) * cross(axis, arm)) +
                    ((1 - std::cos(angle)) * cross(axis, cross(axis, arm))));
  }
  return beads;
}

struct Match {
  std::size_t bead;
  Point2 shadow;
};

class BeadFitter {
 public:
  explicit BeadFitter(const BeadScan& scan)
      : scan_(scan), sources_(scan.nominal_sources), matches_(sources_.size()) {}

  BeadFit run() {
    // The first matches rest on the nominal geometry. Each later round has a better one, and so can
    // take in beads that were missed and be stricter with those that are false.
    match_outwards();
    for (const double pixels : {16.0, 8.0, 4.0, 2.0}) {
      constexpr int kSteps = 6;
      scale_ = pixels * scan_.pitch_mm / 2;
      for (int step = 0; step < kSteps; ++step) improve();
      for (std::size_t view = 0; view < sources_.size(); ++view)
        matches_[view] = match(view, {}, std::max(2 * scale_, 6 * typical_miss()));
    }
    for (int step = 0; step < 10; ++step) {
      scale_ = std::max(2 * typical_miss(), 0.02 * scan_.pitch_mm);
      improve();
    }
    for (std::size_t view = 0; view < sources_.size(); ++view)
      matches_[view] = match(view, {}, std::max(3 * scale_, 0.3 * scan_.pitch_mm));
    return result();
  }

 private:
  [[nodiscard]] std::vector<Point2> predicted(std::size_t view) const {
    std::vector<Point2> places;
    for (const Vector3& bead : placed(scan_.layout, holder_))
      places.push_back(shadow_of(bead, sources_[view]));
    return places;
  }

  /// The pairs of a bead and a shadow within `reach`, after `shift`, that are each other's nearest.
  [[nodiscard]] std::vector<Match> match(std::size_t view, Point2 shift, double reach) const {
    std::vector<Point2> places = predicted(view);
    for (Point2& place : places) place = {place[0] + shift[0], place[1] + shift[1]};
    const auto nearest = [](const std::vector<Point2>& points, Point2 to) {
      return std::ranges::min_element(points, {}, [&](Point2 point) { return apart(point, to); });
    };
    std::vector<Match> matches;
    for (const Point2 shadow : scan_.shadows[view]) {
      const auto place = nearest(places, shadow);
      if (apart(*place, shadow) <= reach && *nearest(scan_.shadows[view], *place) == shadow)
        matches.push_back({static_cast<std::size_t>(place - places.begin()), shadow});
    }
    return matches;
  }

  /// How far from a bead's place a shadow may lie and still be no other bead's.
  [[nodiscard]] double widest_reach(std::size_t view) const {
    const std::vector<Point2> places = predicted(view);
    std::vector<float> spacings;
    for (const Point2& place : places) {
      double least = INFINITY;
      for (const Point2& other : places)
        least = &other == &place ? least : std::min(least, apart(place, other));
      spacings.push_back(static_cast<float>(least));
    }
    return std::min(0.4 * quantile(spacings, 0.5), 5.0);
  }

  /// Matches the most upright view first. An error in the holder's height moves the shadows more
  /// with each degree, so each other view starts from its neighbour's shift.
  void match_outwards() {
    const auto slant = [](Vector3 source) { return source.level().length() / source[2]; };
    const std::size_t upright = std::ranges::min_element(sources_, {}, slant) - sources_.begin();
    const Point2 first = match_by_vote(upright, {});
    Point2 shift = first;
    for (std::size_t view = upright + 1; view < sources_.size(); ++view)
      shift = match_by_vote(view, shift);
    shift = first;
    for (std::size_t view = upright; view-- > 0;) shift = match_by_vote(view, shift);
  }

  /// Tries the shift that takes each bead to each shadow nearby. Keeps the one that explains most,
  /// and returns it.
  Point2 match_by_vote(std::size_t view, Point2 expected) {
    constexpr double kFurthestMm = 15;
    const std::vector<Point2> places = predicted(view);
    const double reach = widest_reach(view);
    // Where a regular grid runs off the detector, a slip by one row explains a few shadows more.
    const double cost_per_mm = (1 + (0.1 * static_cast<double>(places.size()))) / (2 * kFurthestMm);
    double best = 0;
    Point2 chosen = expected;
    for (const Point2 place : places) {
      for (const Point2 shadow : scan_.shadows[view]) {
        const Point2 shift = {shadow[0] - place[0], shadow[1] - place[1]};
        if (apart(shift, expected) > kFurthestMm) continue;
        const auto is_explained = [&](Point2 other) {
          return std::ranges::any_of(scan_.shadows[view], [&](Point2 seen) {
            return apart(seen, {other[0] + shift[0], other[1] + shift[1]}) <= reach;
          });
        };
        const double score = static_cast<double>(std::ranges::count_if(places, is_explained)) -
                             (cost_per_mm * apart(shift, expected));
        if (score <= best) continue;
        best = score;
        chosen = shift;
      }
    }
    matches_[view] = match(view, chosen, reach);
    return chosen;
  }

  /// Each match's error along x and y.
  [[nodiscard]] std::vector<double> errors(std::size_t view, const Holder& holder,
                                           Vector3 source) const {
    const std::vector<Vector3> beads = placed(scan_.layout, holder);
    std::vector<double> all;
    for (const auto& [bead, seen] : matches_[view]) {
      const Point2 place = shadow_of(beads[bead], source);
      all.insert(all.end(), {seen[0] - place[0], seen[1] - place[1]});
    }
    return all;
  }

  [[nodiscard]] double typical_miss() const {
    std::vector<float> misses = {0};
    for (std::size_t view = 0; view < sources_.size(); ++view) {
      const std::vector<double> own = errors(view, holder_, sources_[view]);
      for (std::size_t i = 0; i < own.size(); i += 2)
        misses.push_back(static_cast<float>(std::hypot(own[i], own[i + 1])));
    }
    return quantile(misses, 0.5);
  }

  /// One view's equations, linearised and weighted by Cauchy's loss: three columns for its source,
  /// six for the holder, and the errors. The last three rows tie the source loosely to its nominal
  /// place, which settles only what the shadows leave open.
  [[nodiscard]] std::vector<std::vector<double>> equations(std::size_t view) const {
    constexpr double kStep = 1e-5;
    constexpr double kSourceSlackMm = 50;
    const std::vector<double> now = errors(view, holder_, sources_[view]);
    std::vector<std::vector<double>> columns(10, now);
    for (std::size_t k = 0; k < 10; ++k) {
      Holder holder = holder_;
      Vector3 source = sources_[view];
      if (k < 9) (k < 3 ? source[k] : holder.at(k - 3)) += kStep;
      const std::vector<double> moved = errors(view, holder, source);
      for (std::size_t i = 0; i < now.size(); ++i) {
        const double miss = std::hypot(now[i & ~1UL], now[i | 1]);
        columns[k][i] = (k < 9 ? (now[i] - moved[i]) / kStep : now[i]) / std::hypot(scale_, miss);
      }
      const Vector3 tie =
          k < 3 ? Vector3::unit(k) : (k == 9 ? scan_.nominal_sources[view] - source : Vector3());
      for (const double part : tie.parts) columns[k].push_back(part / kSourceSlackMm);
    }
    return columns;
  }

  /// One Gauss-Newton step. Each source is eliminated from its view's equations, which leaves six
  /// unknowns however many views there are.
  void improve() {
    constexpr Holder kSlack = {10, 10, 10, radians(5), radians(5), radians(5)};
    std::vector<std::vector<double>> reduced(7, std::vector<double>(6));
    for (std::size_t k = 0; k < 6; ++k) {
      reduced[k][k] = 1 / kSlack.at(k);
      reduced[6][k] = -holder_.at(k) / kSlack.at(k);
    }
    std::vector<std::array<Vector3, 7>> answers(sources_.size());
    for (std::size_t view = 0; view < sources_.size(); ++view) {
      const std::vector<std::vector<double>> columns = equations(view);
      for (std::size_t k = 0; k < 7; ++k) {
        const std::vector<double> x = least_squares(std::span(columns).first(3), columns[3 + k]);
        const Vector3 answer = answers[view].at(k) = {x[0], x[1], x[2]};
        for (std::size_t i = 0; i < columns[0].size(); ++i)
          reduced[k].push_back(columns[3 + k][i] -
                               dot(answer, {columns[0][i], columns[1][i], columns[2][i]}));
      }
    }
    const std::vector<double> change = least_squares(std::span(reduced).first(6), reduced[6]);
    for (std::size_t k = 0; k < 6; ++k) holder_.at(k) += change[k];
    for (std::size_t view = 0; view < sources_.size(); ++view) {
      sources_[view] = sources_[view] + answers[view][6];
      for (std::size_t k = 0; k < 6; ++k)
        sources_[view] = sources_[view] - (change[k] * answers[view].at(k));
    }
  }

  [[nodiscard]] BeadFit result() const {
    BeadFit fit{.views = {},
                .beads = placed(scan_.layout, holder_),
                .holder_shift_mm = {holder_[0], holder_[1], holder_[2]},
                .holder_turn_deg = (1 / radians(1)) * Vector3(holder_[3], holder_[4], holder_[5])};
    std::size_t near = 0;
    std::size_t kept = 0;
    for (std::size_t view = 0; view < sources_.size(); ++view) {
      kept += matches_[view].size();
      near += std::max(matches_[view].size(), match(view, {}, widest_reach(view)).size());
      double squares = 0;
      for (const double error : errors(view, holder_, sources_[view])) squares += error * error;
      const auto beads = static_cast<int>(matches_[view].size());
      fit.views.push_back(
          {sources_[view], beads, std::sqrt(squares / std::max(beads, 1)) / scan_.pitch_mm});
      fit.residual_px =
          std::hypot(fit.residual_px, fit.views.back().residual_px / std::sqrt(sources_.size()));
    }
    fit.rejected = near == 0 ? 0 : 1 - (static_cast<double>(kept) / static_cast<double>(near));
    return fit;
  }

  const BeadScan& scan_;
  Holder holder_{};
  std::vector<Vector3> sources_;
  std::vector<std::vector<Match>> matches_;
  double scale_ = 1;  ///< The miss in mm at which a match has half its weight.
};

}  // namespace

Point2 shadow_of(Vector3 point, Vector3 source) {
  const Vector3 shadow = source + ((source[2] / (source[2] - point[2])) * (point - source));
  return {shadow[0], shadow[1]};
}

BeadFit fit_beads(const BeadScan& scan) {
  check_layout(scan);
  BeadFit fit = BeadFitter(scan).run();
  check_fit(scan, fit);
  fit.warnings = doubts_about(scan, fit);
  return fit;
}

}  // namespace tomoprep
