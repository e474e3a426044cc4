#include "pipeline/files/metadata.hpp"

#include <algorithm>

#include "data/presets/scanners.hpp"
#include "pipeline/files/report.hpp"

namespace tomoprep {
namespace {

void add_angles(const StackInfo& stack, Arguments& settings, const Warn& warn) {
  if (stack.angles_deg.empty() || settings.has("geometry.angles_deg")) return;
  if (!std::ranges::all_of(stack.angles_deg,
                           [](double angle) { return std::abs(angle) < Range::kLargest; })) {
    throw file_error(stack.files.front(),
                     "its angles are not all numbers; give them with --angles");
  }
  if (!stack.angles_have_unit) check_for_radians(stack.angles_deg, stack.files.front(), warn);
  settings.set("geometry.angles_deg", stack.angles_deg, Origin::file);
}

}  // namespace

ReadOptions read_options(const Config& config) {
  const Arguments& settings = config.settings;
  ReadOptions options = calibration_read_options(config);
  if (settings.has("input.dataset")) options.dataset = settings.text("input.dataset");
  return options;
}

ReadOptions calibration_read_options(const Config& /*config*/) { return {}; }

std::vector<Path> named_files(const Config& config) {
  std::vector<Path> paths;
  const auto add = [&](const Arguments& arguments) {
    for (const Parameter& parameter : arguments.parameters()) {
      if (arguments.has(parameter.name) && parameter.is_path(arguments.value(parameter.name))) {
        paths.emplace_back(arguments.text(parameter.name));
      }
    }
  };
  add(config.settings);
  for (const StageConfig& stage : config.stages) add(stage.arguments);
  return paths;
}

void add_metadata(const Request& request, const StackInfo& stack, Config& config,
                  const Warn& warn) {
  Arguments& settings = config.settings;
  if (stack.top) settings.set("input.saturation", *stack.top, Origin::file);
  add_angles(stack, settings, warn);
  if (request.inputs.size() == 1)
    read_report(report_path(request.inputs.front()), stack, settings, warn);
  if (!request.scanner.empty()) find_scanner(request.scanner).apply(settings, stack.size);
}

OutputInfo output_info(const Sweep& output) {
  const Geometry& geometry = output.geometry;
  return {output.size,         output.views,      output.type,
          geometry.angles_deg, geometry.pixel_mm, geometry.foot_px};
}

}  // namespace tomoprep
