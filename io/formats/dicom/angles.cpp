#include "io/formats/dicom/angles.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "data/geometry.hpp"

namespace tomoprep::dicom {
namespace {

using List = std::vector<double>;

/// Differences below this many degrees are encoder noise.
constexpr double kSame = 0.02;
/// A sweep whose middle is more than this many degrees from the vertical is an oblique view.
constexpr double kOblique = 10;

/// The angle that `get` gives for each view, or an empty list if any view lacks it. The angles are
/// unwrapped by whole turns, as some systems write -5 as 355.
template <class Get>
List collect(const std::vector<const View*>& views, Get get) {
  List angles;
  for (const View* view : views) {
    const Number angle = std::invoke(get, *view);
    if (!angle) return {};
    const double before = angles.empty() ? 0 : angles.back();
    angles.push_back(*angle - (360 * std::round((*angle - before) / 360)));
  }
  return angles;
}

bool varies(const List& angles) {
  return !angles.empty() && std::ranges::max(angles) - std::ranges::min(angles) > kSame;
}

double middle(const List& angles) {
  return (std::ranges::min(angles) + std::ranges::max(angles)) / 2;
}

/// Appends the angles of the first and the last exposed view, extrapolated in even steps.
List with_missing_ends(List angles, const Gaps& gaps) {
  if (gaps.places.size() < 2 || gaps.places.size() != angles.size()) return angles;
  const double step = (angles.back() - angles.front()) / (gaps.places.back() - gaps.places.front());
  const std::array ends = {angles.front() - (step * gaps.places.front()),
                           angles.back() + (step * (gaps.exposed - 1 - gaps.places.back()))};
  angles.insert(angles.end(), ends.begin(), ends.end());
  return angles;
}

/// Each angle as (angle - zero) * sign, rounded to remove the subtraction's floating-point noise.
List measured_from(List angles, double zero, double sign) {
  for (double& angle : angles) angle = (std::round((angle - zero) * sign * 1e9) / 1e9) + 0.0;
  return angles;
}

/// The source's, the detector's and the support's angles from the vertical, all positive towards
/// the patient's right.
struct Gantry {
  explicit Gantry(const std::vector<const View*>& views)
      : source(collect(views, &View::positioner_angle)),
        detector(collect(views, &View::detector_angle)),
        support(collect(views, &View::support_angle)) {
    if (views.front()->counterclockwise) source = measured_from(source, 0, -1);
    const List isocentric = collect(views, &View::source_angle);
    has_direction = views.front()->has_direction;
    if (source.empty() || (!varies(source) && varies(isocentric))) {
      source = isocentric;
      has_direction = true;
    } else if (is_mirrored(isocentric)) {
      detector = measured_from(detector, 0, -1);
      support = measured_from(support, 0, -1);
    }
  }

  /// Whether the isocentric angles have the opposite sign to the positioner's. They are positive
  /// towards the gantry's right, which is the patient's only if the patient faces the gantry. The
  /// source's angle decides if it is given both ways. Otherwise the source is assumed to be near
  /// the detector's normal.
  [[nodiscard]] bool is_mirrored(const List& isocentric) const {
    if (varies(isocentric)) {
      const auto far = std::ranges::max_element(source) - source.begin();
      return isocentric[far] < middle(isocentric);
    }
    const List& rest = detector.empty() ? support : detector;
    return !rest.empty() && std::abs(middle(rest)) > kOblique && middle(rest) * middle(source) < 0;
  }

  [[nodiscard]] bool is_circular() const {
    if (!varies(detector)) return false;
    List apart(source.size());
    std::ranges::transform(source, detector, apart.begin(), std::minus());
    return !varies(apart);
  }

  /// The angle of the detector's normal at rest, and a phrase that says where it was taken from.
  [[nodiscard]] std::pair<double, const char*> zero(bool is_oblique, const Gaps& gaps) const {
    const bool rests_on_support =
        !support.empty() &&
        (detector.empty() || (varies(detector) && middle(support) >= std::ranges::min(detector) &&
                              middle(support) <= std::ranges::max(detector)));
    if (rests_on_support) return {middle(support), "the breast support's angle"};
    if (!detector.empty()) return {middle(detector), "the detector's angle"};
    const double centre = middle(with_missing_ends(source, gaps));
    return {is_oblique && std::abs(centre) > kOblique ? centre : 0, "the sweep's middle"};
  }

  List source;
  List detector;
  List support;
  /// Whether the header settles the sign of `source`. Editions of the standard differ on the
  /// positioner's direction where the header does not give it.
  bool has_direction = false;
};

/// Returns 1 if `direction` has the letter `positive`, -1 if it has `negative`, and otherwise 0.
int side(const std::string& direction, char positive, char negative) {
  if (direction.find(positive) != std::string::npos) return 1;
  return direction.find(negative) != std::string::npos ? -1 : 0;
}

/// The sign that makes the angles positive towards growing index. At `zero` from the vertical, a
/// growing angle moves the source by cos(zero) to the patient's right and sin(zero) towards the
/// feet. Each letter of `growing` says whether the index grows that way too.
int find_sign(double zero, const std::string& growing, Angles& angles) {
  std::vector<std::string>& remarks = angles.remarks;
  const auto clear_sign = [](double part) {
    return std::abs(part) < std::sin(radians(kOblique)) ? 0 : (part > 0 ? 1 : -1);
  };
  const int sideways = side(growing, 'R', 'L') * clear_sign(std::cos(radians(zero)));
  const int lengthways = side(growing, 'F', 'H') * clear_sign(std::sin(radians(zero)));
  if (sideways + lengthways == 0) angles.sign_is_assumed = true;
  if (sideways * lengthways < 0) {
    remarks.emplace_back(
        "Patient Orientation does not fit the positioner's angle, so the angles' sign is in doubt");
  } else if (sideways == 0 && lengthways == 0) {
    remarks.emplace_back(
        "Patient Orientation does not settle the angles' sign, so positive is taken as towards "
        "growing index");
    return 1;
  }
  return sideways != 0 ? sideways : lengthways;
}

/// Takes the angles from the first of View::beam_angles that varies. This serves systems whose
/// positioner angle is missing, or is that of the whole arm.
Angles from_beam(const std::vector<const View*>& views) {
  struct Attribute {
    const char* tag;
    const char* axis;
    double sign;
  };
  // A beam that tilts towards lower rows or higher columns comes from the other side.
  constexpr auto kAttributes = std::to_array<Attribute>({{"(0018,1531)", "y", 1},
                                                         {"(0018,1530)", "x", -1},
                                                         {"(0018,1511)", "", 1},
                                                         {"(0018,1450)", "", 1}});
  Angles angles;
  for (std::size_t i = 0; i < kAttributes.size() && angles.source.empty(); ++i) {
    const List beam = collect(views, [&](const View& view) { return view.beam_angles.at(i); });
    if (!varies(beam)) continue;
    angles.source = measured_from(beam, 0, kAttributes.at(i).sign);
    angles.axis = kAttributes.at(i).axis;
    angles.sign_is_assumed = true;
    angles.remarks = {concat("the positioner gives no sweep, so the angles are from ",
                             kAttributes.at(i).tag, ", and their sign is assumed")};
  }
  return angles;
}

/// A monotonic run of angles: the views from `first` up to `end`.
struct Pass {
  std::size_t first;
  std::size_t end;
};

/// The monotonic runs of three views or more.
std::vector<Pass> passes_in(const List& angles) {
  std::vector<Pass> passes;
  for (std::size_t first = 0; first + 2 < angles.size();) {
    const double way = angles[first + 1] > angles[first] ? 1 : -1;
    std::size_t end = first + 1;
    while (end < angles.size() && way * (angles[end] - angles[end - 1]) > kSame) ++end;
    if (end - first >= 3) passes.push_back({first, end});
    first = end - first >= 3 ? end : first + 1;
  }
  return passes;
}

/// Whether `other` covers the range of `one` again: it repeats most of the angles to within a
/// quarter of a step, or overlaps with another step size. Equal steps that fall between the angles
/// of `one` are the rest of the same sweep.
bool repeats(const List& angles, Pass one, Pass other) {
  const auto step_of = [&](Pass pass) {
    return std::abs(angles[pass.end - 1] - angles[pass.first]) /
           static_cast<double>(pass.end - pass.first - 1);
  };
  List earlier(&angles[one.first], &angles[one.end - 1] + 1);
  std::ranges::sort(earlier);
  const auto [low, high] = std::minmax(angles[other.first], angles[other.end - 1]);
  const double near = step_of(one) / 4;
  if (low < earlier.back() - near && high > earlier.front() + near &&
      std::abs(step_of(other) - step_of(one)) > near)
    return true;
  const auto is_earlier = [&](double angle) {
    const auto above = std::ranges::lower_bound(earlier, angle - near);
    return above != earlier.end() && *above < angle + near;
  };
  const auto again = std::ranges::count_if(
      std::span(angles).subspan(other.first, other.end - other.first), is_earlier);
  return 2 * static_cast<std::size_t>(again) > std::min(earlier.size(), other.end - other.first);
}

}  // namespace

std::vector<std::size_t> sweep_starts(const std::vector<const View*>& views) {
  List angles = Gantry(views).source;
  if (!varies(angles)) angles = from_beam(views).source;
  const std::vector<Pass> passes = passes_in(angles);
  std::vector<std::size_t> starts = {0};
  for (std::size_t i = 1, first = 0; i < passes.size(); ++i) {
    if (!repeats(angles, passes[first], passes[i])) continue;
    // A single view between two sweeps is the later one's scout.
    starts.push_back(passes[i - 1].end);
    first = i;
  }
  return starts;
}

std::vector<std::size_t> repeated_views(const List& angles) {
  std::set<double> seen;
  std::vector<std::size_t> views;
  for (std::size_t view = 0; view < angles.size(); ++view) {
    const auto near = seen.lower_bound(angles[view] - kSame);
    if (near != seen.end() && *near <= angles[view] + kSame) views.push_back(view);
    seen.insert(angles[view]);
  }
  return views;
}

Angles find_angles(const std::vector<const View*>& views, const std::string& growing,
                   const Gaps& gaps) {
  const Gantry gantry(views);
  if (gantry.source.empty() || (views.size() > 1 && !varies(gantry.source)))
    return from_beam(views);
  Angles angles;
  angles.sign_is_assumed = !gantry.has_direction;
  const auto [zero, what] = gantry.zero(side(growing, 'F', 'H') != 0, gaps);
  if (std::abs(zero) > kSame) {
    angles.remarks.push_back(concat(what, ", ", std::abs(zero),
                                    " degrees from the vertical, is subtracted from the angles"));
  }
  if (growing.empty() && zero == 0 && !gantry.is_circular() &&
      std::abs(middle(gantry.source)) > kOblique) {
    angles.remarks.push_back(
        concat("the sweep's middle is at ", middle(gantry.source),
               " degrees; if the view is oblique, give the angles from the detector's normal"));
  }
  const int sign = find_sign(zero, growing, angles);
  angles.source = measured_from(gantry.source, zero, sign);
  angles.zero = zero;
  angles.is_circular = gantry.is_circular();
  if (!angles.is_circular && varies(gantry.detector))
    angles.detector = measured_from(gantry.detector, zero, sign);
  return angles;
}

}  // namespace tomoprep::dicom
