#include "runs/request.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/parameters/presets.hpp"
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

}  // namespace

Configuration load_config(const Request& request, const Warn& warn) {
  Configuration config;
  for (const Path& file : request.config_files)
    config.merge(read_text_file(file), file.string(), file.parent_path());
  if (!request.stages.empty()) {
    config.stages = Configuration::parse(request.stages, "stages").stages;
    config.has_stage_list = true;
  } else if (!request.preset.empty()) {
    config.use_preset(request.preset);
  } else if (!config.has_stage_list) {
    config.use_preset(kDefaultPreset);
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
  for (const std::string& assignment : request.overrides) config.set(assignment);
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
