#include "runs/request.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/poses.hpp"
#include "data/slices.hpp"
#include "io/disk/text_file.hpp"
#include "io/lists/number_list.hpp"

namespace tomoprep {
namespace {

Value number_or_paths(const char* option, const std::vector<std::string>& given) {
  if (given.size() == 1) {
    const auto number = to_number(given.front());
    return number ? Value(*number) : Value(given.front());
  }
  for (const std::string& one : given) {
    if (one == "auto" || to_number(one))
      throw UsageError(option, " is given twice; files may be several, but ", one, " stands alone");
  }
  return given;
}

void set_slices(std::string given, Configuration& config) {
  const std::string spelt = given;
  std::ranges::replace(given, ':', ',');
  const std::vector<std::string> parts = comma_list(given);
  const auto is_number = [](const std::string& part) { return to_number(part).has_value(); };
  if (parts.size() < 2 || parts.size() > 3 || spelt.find(',') != std::string::npos ||
      !std::ranges::all_of(parts, is_number))
    throw UsageError("--slices takes FIRST:LAST or FIRST:LAST:STEP in mm, such as 20:64, not '",
                     spelt, "'");
  constexpr std::array kKeys = {"slices.first_mm", "slices.last_mm", "slices.step_mm"};
  for (std::size_t i = 0; i < parts.size(); ++i)
    config.set(kKeys.at(i), to_number(parts[i]).value());
}

/// Replaces the name of a file of poses by its numbers.
void read_poses(Configuration& config) {
  constexpr std::string_view kKey = "geometry.poses";
  Arguments& settings = config.settings;
  if (!settings.is_path(kKey)) return;
  const Path& file = config.poses_file = settings.text(kKey);
  const std::string text = read_text_file(file);
  config.poses_size = stated_frame_size(text);
  settings.set(kKey,
               parse_rows(text, file, kPoseNumbers,
                          "a view's source, detector centre, column step and row step: 12 numbers"),
               settings.origin(kKey));
}

}  // namespace

Configuration load_config(const Request& request, const Warn& warn) {
  Configuration config;
  for (std::size_t done = 0; done <= request.config_files.size(); ++done) {
    for (const auto& [after, text] : request.config_texts) {
      if (after == done) config.merge(text, "config", {});
    }
    if (done == request.config_files.size()) break;
    const Path& file = request.config_files[done];
    config.merge(read_text_file(file), file.string(), file.parent_path());
  }
  if (!request.stages.empty()) {
    config.stages = Configuration::parse(request.stages, "stages").stages;
    config.has_stage_list = true;
  } else if (!request.preset.empty()) {
    config.use_preset(request.preset);
  } else if (!config.has_stage_list) {
    config.use_default_stages();
  }

  const auto set = [&](std::string_view key, Value value) {
    config.settings.set(key, std::move(value), Origin::option);
  };
  if (!request.dark.empty()) set("calibration.dark", number_or_paths("--dark", request.dark));
  if (!request.flat.empty()) set("calibration.flat", number_or_paths("--flat", request.flat));
  if (!request.select.empty()) set("input.select", request.select);
  if (!request.skip.empty()) set("input.skip", request.skip);
  if (!request.bad_pixels.empty()) set("calibration.bad_pixels", request.bad_pixels.string());
  if (const Path& file = request.angles_file; !file.empty()) {
    const AngleList angles = parse_angles(read_text_file(file), file);
    if (!angles.has_unit) check_for_radians(angles.degrees, file, warn);
    set("geometry.angles_deg", angles.degrees);
  }
  if (!request.slices.empty()) set_slices(request.slices, config);
  for (const std::string& assignment : request.overrides) config.set(assignment);
  for (const auto& [name, function] : request.functions) config.bind(name, function);
  read_poses(config);
  static_cast<void>(slice_heights(config.settings));  // A fault here comes before any file's.
  return config;
}

void check_for_radians(const std::vector<double>& degrees, const Path& source, const Warn& warn) {
  // A full turn, written with three decimals, just exceeds 2 pi.
  const auto is_small = [](double angle) {
    return std::abs(angle) <= (2 * std::numbers::pi) + 1e-3;
  };
  if (degrees.size() > 8 && std::ranges::all_of(degrees, is_small)) {
    warn(source.string() +
         ": all angles lie within 2 pi of 0 and look like radians, but are taken " +
         "as degrees; a header that says deg or rad settles it");
  }
}

}  // namespace tomoprep
