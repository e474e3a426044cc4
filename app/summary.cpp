#include "app/summary.hpp"

#include <fmt/format.h>

#include "app/terminal.hpp"

namespace tomoprep::app {

std::string in_words(Size size, int views, DType type) {
  return concat(counted(views, "view"), " of ", size, ", ", name(type));
}

std::string in_words(const SweepInfo& stack) {
  return concat(counted(stack.views, stack.domain == Domain::slices ? "slice" : "view"), " of ",
                stack.size, ", ", name(stack.type));
}

std::string in_words(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* list = std::get_if<std::vector<double>>(&value);
  if (list == nullptr || list->size() <= 4) return to_toml(value);
  return fmt::format("[{:g}, {:g}, ..., {:g}]", list->front(), (*list)[1], list->back());
}

namespace {

void print_poses(const Study& study) {
  const Geometry& geometry = study.sweep().geometry;
  if (geometry.free_poses.empty()) return;
  const Path& file = study.config().poses_file;
  print_note("poses",
             fmt::format("{}a pitch of {:.4g} mm, the source {:.1f} mm away, from {:.1f} to {:.1f} "
                         "degrees along {}",
                         file.empty() ? "" : file.string() + ": ", geometry.pitch(Axis::x, "poses"),
                         geometry.distance("poses"), geometry.angles_deg.front(),
                         geometry.angles_deg.back(), geometry.sweep_axis == Axis::x ? 'x' : 'y'));
}

}  // namespace

void print_summary(const Study& study) {
  const StackInfo& info = study.stack().info();
  const Selection& selection = study.selection();
  SweepInfo stored = study.sweep();
  stored.type = info.type;
  print_note("input",
             concat(in_words(stored), ", ", info.format,
                    selection.is_all() ? "" : ", out of " + counted(selection.frames(), "frame")));

  std::vector<std::string> labels;
  for (const StageConfig& stage : study.config().stages) labels.push_back(stage.label());
  print_note("stages", labels.empty() ? "none" : join(labels));
  if (const auto heights = slice_heights(study.config().settings)) {
    print_note("slices",
               concat(heights->count, " from ", heights->first, " to ",
                      heights->at(heights->count - 1), " mm",
                      study.is_filtered()
                          ? ""
                          : "; the mean of the views, as there is no ramp (--preset fbp has one)"));
  }
  print_geometry(study);
}

void print_geometry(const Study& study) {
  const Arguments& settings = study.config().settings;
  std::vector<std::string> given;
  std::vector<std::string> assumed;
  std::vector<std::string> seen;
  constexpr std::string_view kTable = "geometry.";
  for (const Parameter& parameter : settings.parameters()) {
    const std::string& key = parameter.name;
    if (!key.starts_with(kTable) || !settings.has(key) || settings.origin(key) == Origin::fallback)
      continue;
    if (settings.has("geometry.poses") && key != "geometry.pivot_height_mm") continue;
    if (settings.value(key) == Value(false) && settings.origin(key) > Origin::images) continue;
    (settings.origin(key) == Origin::assumed  ? assumed
     : settings.origin(key) == Origin::images ? seen
                                              : given)
        .push_back(concat(key.substr(kTable.size()), " = ", in_words(settings.value(key))));
  }
  for (const std::string& key : settings.assumed()) {
    if (!key.starts_with(kTable))
      assumed.push_back(
          concat(key.substr(key.find('.') + 1), " = ", in_words(settings.value(key))));
  }
  print_poses(study);
  if (!given.empty()) print_note("geometry", join(given));
  if (!seen.empty()) print_note("images", join(seen));
  if (!assumed.empty()) print_note("assumed", join(assumed));
}

}  // namespace tomoprep::app
