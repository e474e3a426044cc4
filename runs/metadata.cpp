#include "runs/metadata.hpp"

#include <algorithm>
#include <sstream>

#include "data/parameters/scanners.hpp"
#include "io/discovery/folder.hpp"
#include "runs/report.hpp"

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

void add_statement(const Path& file, const Statement& statement, Arguments& settings,
                   const Warn& warn) {
  const Origin origin = statement.is_guess ? Origin::assumed : Origin::file;
  if (settings.has(statement.key) && settings.origin(statement.key) > origin) return;
  // The header's guess at the direction of its own angles does not apply to the user's angles.
  if (statement.key == "geometry.reverse_angles" &&
      settings.origin("geometry.angles_deg") > Origin::file)
    return;
  try {
    settings.set(statement.key, statement.value, origin);
  } catch (const UsageError& error) {
    throw file_error(file, "its header gives ", error.what(), "; override it with --set");
  }
  if (!statement.warning.empty()) warn(statement.warning);
}

void add_exposures(const StackInfo& stack, std::vector<StageConfig>& stages) {
  for (StageConfig& stage : stages) {
    if (!stack.mas.empty() && stage.needs().mas)
      stage.arguments.set("mas", stack.mas, Origin::file);
  }
}

void add_scanner(const Scanner& scanner, const StackInfo& stack, Arguments& settings) {
  if (stack.format == dicom_format().name) {
    constexpr std::string_view kWall = "geometry.chest_wall";
    if (scanner.dicom_pedestal != 0)
      settings.set("calibration.dark", scanner.dicom_pedestal, Origin::scanner);
    if (!scanner.dicom_chest_wall.empty() && settings.has(kWall) &&
        settings.origin(kWall) <= Origin::file) {
      settings.erase(kWall);
      settings.set(kWall, std::string(scanner.dicom_chest_wall), Origin::scanner);
    }
  }
  scanner.apply(settings, stack.size);
}

std::optional<RawLayout> raw_layout(const Arguments& settings) {
  const auto is_raw_key = [&](const Parameter& parameter) {
    return parameter.name.starts_with("input.raw.") && settings.has(parameter.name);
  };
  if (std::ranges::none_of(settings.parameters(), is_raw_key)) return {};
  RawLayout layout;
  layout.size = {settings.integer("input.raw.width"), settings.integer("input.raw.height")};
  layout.type = settings.choice<DType>("input.raw.dtype");
  layout.big_endian =
      settings.has("input.raw.byte_order") && settings.text("input.raw.byte_order") == "big";
  if (settings.has("input.raw.offset"))
    layout.offset = static_cast<std::uint64_t>(settings.number("input.raw.offset"));
  return layout;
}

}  // namespace

ReadOptions read_options(const Configuration& config, const std::function<void()>& poll) {
  const Arguments& settings = config.settings;
  ReadOptions options = calibration_read_options(config, poll);
  if (settings.has("input.dataset")) options.dataset = settings.text("input.dataset");
  if (settings.has("input.series")) options.series = settings.integer("input.series");
  if (settings.has("input.sweep")) options.sweep = settings.text("input.sweep");
  if (settings.has("input.padding")) options.padding = settings.pair("input.padding");
  return options;
}

ReadOptions calibration_read_options(const Configuration& config,
                                     const std::function<void()>& poll) {
  return {.raw = raw_layout(config.settings), .before_open = [poll](const Path&) { poll(); }};
}

std::vector<Path> named_files(const Configuration& config) {
  std::vector<Path> paths;
  for_each_value(config, [&](const Arguments& arguments, const std::string& name) {
    if (!arguments.is_path(name)) return;
    for (const Path path : arguments.paths(name)) {
      if (is_pattern(path)) {
        std::ranges::move(files_matching(path, calibration_read_options(config)),
                          std::back_inserter(paths));
      } else {
        paths.push_back(path);
      }
    }
  });
  return paths;
}

bool only_describes(const Request& request, const Configuration& config) {
  return request.output.empty() && config.stages.empty();
}

EarlierRun add_metadata(const Request& request, const StackInfo& stack, Configuration& config,
                        const Warn& warn) {
  if (!stack.refusal.empty() && !only_describes(request, config)) throw DataError(stack.refusal);
  Arguments& settings = config.settings;
  if (stack.top) settings.set("input.saturation", *stack.top, Origin::file);
  add_angles(stack, settings, warn);
  for (const Statement& statement : stack.statements)
    add_statement(stack.files.front(), statement, settings, warn);
  add_exposures(stack, config.stages);
  EarlierRun earlier;
  if (request.inputs.size() == 1) {
    earlier = read_report(report_path(request.inputs.front()), stack, config, warn);
  } else if (!request.report.empty()) {
    std::istringstream text(request.report);
    earlier = parse_report(text, "the array's report", stack, config, warn);
    if (earlier.report.empty())
      throw UsageError(
          "the array has another shape than its report describes; choose views with `select`, and "
          "pixels with the stage `crop`");
  }
  if (!request.scanner.empty()) add_scanner(find_scanner(request.scanner), stack, settings);
  return earlier;
}

OutputInfo output_info(const SweepInfo& output, const Study& study,
                       const std::vector<Remap>& remaps) {
  const Geometry& geometry = output.geometry;
  OutputInfo info{output.size,         output.views,      output.type,
                  geometry.angles_deg, geometry.pixel_mm, geometry.foot_px};
  if (!output.heights) return info;
  info.angles_deg.clear();
  info.heights = output.heights;
  info.is_attenuation = study.is_filtered();
  info.remaps = remaps;
  info.foot_px = geometry.volume_foot_px();
  if (const StackInfo& stack = study.stack().info(); stack.format == dicom_format().name) {
    info.dicom_source = stack.files.front();
    info.gantry_deg = stack.gantry_deg;
  }
  return info;
}

}  // namespace tomoprep
