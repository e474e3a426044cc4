// Translates DICOM headers into configuration keys. docs/dicom.md states these rules for users.

#include <algorithm>
#include <cmath>

#include "io/formats/dicom/angles.hpp"

namespace tomoprep::dicom {
namespace {

constexpr std::string_view kForPresentation =
    "is For Presentation, so its values were changed for display and no longer follow the beam";

class Interpreter {
 public:
  Interpreter(const std::vector<Instance>& images, StackInfo& info)
      : images_(images), first_(images.front()), info_(info) {
    for (const Instance& image : images) {
      for (const View& view : image.views) views_.push_back(&view);
    }
  }

  void run() {
    check_kinds();
    check_order();
    check_agreement();
    find_gaps();
    add_values();
    const std::string growing = add_orientation();
    const auto packed = std::ranges::find(images_, Role::packed, &Instance::role);
    if (packed != images_.end()) return add_packed(*packed);
    add_distances(add_angles(growing));
    if (std::ranges::all_of(views_, [](const View* view) { return view->mas.has_value(); })) {
      for (const View* view : views_) info_.mas.push_back(view->mas.value_or(0));
    }
  }

 private:
  template <class... Parts>
  [[nodiscard]] std::string about(const Parts&... parts) const {
    return concat(first_.path.string(), ": ", parts...);
  }

  /// Warns of the first file for which `is` holds.
  template <class Predicate>
  void warn_if(Predicate is, std::string_view message) {
    const auto found = std::ranges::find_if(images_, is);
    if (found != images_.end())
      info_.warnings.push_back(concat(found->path.string(), ": ", message));
  }

  void state(std::string key, Value value, bool is_guess = false, std::string warning = {}) {
    info_.statements.push_back({std::move(key), std::move(value), is_guess, std::move(warning)});
  }

  void check_kinds() {
    warn_if([](const Instance& image) { return image.role == Role::presentation; },
            concat(kForPresentation, "; export the For Processing objects"));
    warn_if([](const Instance& image) { return image.role == Role::other_image; },
            concat("is no X-ray projection For Processing (", first_.class_name,
                   "); it is read as it is"));
    warn_if([](const Instance& image) { return image.is_lossy; },
            "has been through lossy compression, whose errors a ramp filter amplifies");
    warn_if([](const Instance& image) { return image.has_modality_table; },
            "has a Modality LUT, which is not applied");
  }

  void check_order() {
    warn_if([&](const Instance& image) { return image.series_uid != first_.series_uid; },
            concat("is of another series than ", first_.path.string()));
    const auto is_back = [](const Instance& a, const Instance& b) {
      return a.series_uid == b.series_uid && b.instance_number &&
             b.instance_number < a.instance_number;
    };
    if (std::ranges::adjacent_find(images_, is_back) != images_.end()) {
      info_.warnings.push_back(
          about("the files are taken in the order given, which is not that of their Instance ",
                "Numbers; name their folder to have them sorted"));
    }
  }

  /// Finds missing frames in a series of single-frame files: between their Instance Numbers, and at
  /// either end if the header gives the number of images.
  void find_gaps() {
    const auto is_unordered = [](const Instance& a, const Instance& b) {
      return a.series_uid != b.series_uid || !a.instance_number ||
             b.instance_number <= a.instance_number;
    };
    if (images_.size() < 2 || images_.size() != views_.size()) return;
    const bool is_ordered = std::ranges::adjacent_find(images_, is_unordered) == images_.end();
    const auto number = [](const Instance& image) -> std::int64_t {
      return image.instance_number.value_or(0);
    };
    const std::int64_t span =
        is_ordered ? number(images_.back()) - number(first_) + 1 : std::ssize(images_);
    const std::int64_t expected = first_.expected_images;
    if (std::max(span, expected) <= std::ssize(images_)) return;

    Gaps& gaps = info_.gaps;
    gaps.exposed =
        static_cast<int>(std::min<std::int64_t>(std::max(span, expected), kMaxViews + 1));
    if (expected > span) {
      gaps.evidence = concat("its acquisition had ", expected, " images, of which ", images_.size(),
                             " are here");
    } else {
      const auto gap = std::ranges::adjacent_find(
          images_, [&](const Instance& a, const Instance& b) { return number(b) - number(a) > 1; });
      gaps.evidence =
          concat("the Instance Numbers skip from ", number(gap[0]), " to ", number(gap[1]));
    }
    info_.warnings.push_back(about(gaps.evidence, "; frames may be missing"));
    const std::int64_t start = expected > span ? 1 : number(first_);
    if (!is_ordered || gaps.exposed > kMaxViews || number(first_) < start ||
        number(images_.back()) - start >= gaps.exposed)
      return;
    for (const Instance& image : images_)
      gaps.places.push_back(static_cast<int>(number(image) - start));
  }

  void check_agreement() {
    const auto is_other_view = [&](const Instance& image) {
      return sweep_key(image) != sweep_key(first_);
    };
    if (const auto other = std::ranges::find_if(images_, is_other_view); other != images_.end()) {
      info_.mixture = concat("is of another side, view or kind than ", other->path.string(),
                             "; name the files of one sweep, or their folder");
    } else if (const std::vector<std::size_t> starts = sweep_starts(views_); starts.size() > 1) {
      info_.mixture = concat("its angles repeat from frame ", starts[1], " on, so it is ",
                             starts.size(), " sweeps; take one, as with --select 0:", starts[1]);
    }
    const View& first = *views_.front();
    const auto differs = [&](const View& view) {
      return view.pitch != first.pitch || view.relationship != first.relationship ||
             view.counterclockwise != first.counterclockwise ||
             view.orientation[0].substr(0, 1) != first.orientation[0].substr(0, 1);
    };
    warn_if(
        [&](const Instance& image) {
          return image.padding != first_.padding || std::ranges::any_of(image.views, differs);
        },
        "its spacing, orientation, padding or LIN/LOG differs from the first view's, which holds "
        "for all; the views may not be of one sweep");
  }

  void add_values() {
    const View& view = *views_.front();
    const bool falls = view.falls_with_intensity != (view.slope < 0);
    if (view.relationship == "LOG") {
      state("input.domain", "line_integral", false,
            about("its values are logarithmic (LOG), in a scale of the maker's",
                  falls ? "" : ", and fall with attenuation, which `polynomial` can reverse"));
    } else if (const auto shown = std::ranges::find(images_, Role::presentation, &Instance::role);
               shown != images_.end()) {
      info_.not_counts = concat(shown->path.string(), ' ', kForPresentation);
    } else if (falls) {
      info_.not_counts = concat(
          first_.path.string(),
          " has values that fall as the beam grows (Pixel Intensity Relationship Sign is -1)");
    } else if (view.relationship == "LIN") {
      state("input.domain", "counts");
    }
    if (first_.padding) {
      std::vector<double> range;
      for (const double end : *first_.padding) range.push_back((end * view.slope) + view.intercept);
      std::ranges::sort(range);
      state("input.padding", range);
    }
    if (const auto& pitch = view.pitch) {
      // Pixel Spacing may have been scaled to the patient.
      state("geometry.pixel_mm", std::vector{(*pitch)[0], (*pitch)[1]}, !view.pitch_is_at_detector,
            view.pitch_is_of_elements
                ? about("its Imager Pixel Spacing does not fit its field of view, so the pitch is "
                        "that of the detector's elements")
                : "");
    }
  }

  /// States the chest wall's edge and the sweep axis: the tube moves along the chest wall, which is
  /// the posterior edge. Returns the patient's direction of growing index along the sweep.
  std::string add_orientation() {
    const std::array<std::string, 2>& letters = views_.front()->orientation;
    for (const std::size_t across : {0, 1}) {
      const std::string& along = letters.at(1 - across);
      // A lateral view of the chest has a posterior edge too, but no left or right.
      const bool is_breast = first_.is_of_breast || along.find_first_of("LR") != std::string::npos;
      if (letters.at(across).find_first_of("AP") != 0 || !is_breast) continue;
      constexpr std::array kEdges = {"left", "right", "top", "bottom"};
      state("geometry.chest_wall",
            kEdges.at((2 * across) + (letters.at(across)[0] == 'P' ? 1 : 0)));
      state("geometry.sweep_axis", across == 0 ? "y" : "x");
      return along;
    }
    state("geometry.sweep_axis", "y", true);
    return letters[0].empty() ? letters[1] : "";
  }

  /// States the angles and the trajectory. Returns the view nearest to angle 0, or the middle view
  /// if there are no angles.
  const View& add_angles(const std::string& growing) {
    const Angles angles = find_angles(views_, growing, info_.gaps);
    if (angles.source.empty()) {
      const auto lacks_angle = [](const View& view) { return !view.positioner_angle; };
      if (std::ranges::any_of(views_, [&](const View* view) { return !lacks_angle(*view); })) {
        warn_if(
            [&](const Instance& image) { return std::ranges::any_of(image.views, lacks_angle); },
            "lacks a Positioner Primary Angle, so the sweep has no angles");
      }
      return *views_[views_.size() / 2];
    }
    check_repeats(angles.source);
    info_.gantry_deg = angles.zero;
    state("geometry.angles_deg", angles.source, false,
          angles.remarks.empty() ? ""
                                 : about(join(angles.remarks, "; "),
                                         ". Check with `preview --plane-mm`; "
                                         "geometry.reverse_angles=true reverses them"));
    if (angles.sign_is_assumed && views_.size() > 1) state("geometry.reverse_angles", false, true);
    if (!angles.axis.empty()) state("geometry.sweep_axis", angles.axis);
    if (!angles.detector.empty()) state("geometry.detector_angles_deg", angles.detector);
    if (angles.is_circular) {
      state("geometry.trajectory", "circular");
    } else if (first_.source_translates && angles.detector.empty()) {
      state("geometry.trajectory", "linear");
    }
    const auto nearest =
        std::ranges::min_element(angles.source, {}, [](double angle) { return std::abs(angle); });
    return *views_[nearest - angles.source.begin()];
  }

  /// Reports repeated angles. A few, as from a scout or an aborted start, give a warning. Many, as
  /// from two alternating energies, mark the stack as several sweeps.
  void check_repeats(const std::vector<double>& angles) {
    const std::vector<std::size_t> again = repeated_views(angles);
    if (again.empty() || !info_.mixture.empty()) return;
    if (again.size() > 2 && 3 * again.size() > angles.size()) {
      info_.mixture = concat(again.size(), " of its ", angles.size(),
                             " frames repeat an angle, as sweeps that take turns do; ",
                             "take one, as with --select 0::2, or all with --select :");
      return;
    }
    info_.warnings.push_back(
        about("frame ", again.front(), " has the angle of an earlier one",
              again.size() > 1 ? concat(", and so have ", again.size() - 1, " more") : "",
              "; --skip leaves out a scout or an aborted start"));
  }

  /// States the source-to-detector distance and the pivot's height. Distance Source to Patient is
  /// not used: it ends at the breast support, not at the pivot.
  void add_distances(const View& view) {
    if (!view.source_to_detector) return;
    state("geometry.source_to_detector_mm", *view.source_to_detector);
    if (!view.source_to_pivot) return;
    // Round to a micrometre, as Distance Source to Isocenter is stored as a float.
    const double height =
        std::round((*view.source_to_detector - *view.source_to_pivot) * 1e3) / 1e3;
    if (height < *view.source_to_detector) state("geometry.pivot_height_mm", height + 0.0);
  }

  void add_packed(const Instance& image) {
    info_.refusal = concat(image.path.string(), ": is a Hologic sweep packed in private elements, ",
                           "and its ordinary pixels are no projection; it must be unpacked first, ",
                           "with Hologic's own software");
    add_distances(image.views.front());
    if (image.packed_angles.empty()) return;
    info_.frames = static_cast<int>(image.packed_angles.size());
    info_.angles_deg = image.packed_angles;
    info_.angles_have_unit = true;
  }

  const std::vector<Instance>& images_;
  const Instance& first_;
  StackInfo& info_;
  std::vector<const View*> views_;
};

}  // namespace

std::string sweep_key(const Instance& image) {
  const std::array<std::string, 2>& letters = image.views.front().orientation;
  return concat(static_cast<int>(image.role), '/', image.positioning, '/', letters[0], '/',
                letters[1]);
}

void interpret(const std::vector<Instance>& images, StackInfo& info) {
  info.side = images.front().side;
  info.view = images.front().view;
  Interpreter(images, info).run();
}

}  // namespace tomoprep::dicom
