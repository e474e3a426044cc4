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

void add_statement(const Path& file, const Statement& statement, Arguments& settings,
                   const Warn& warn) {
  const Origin origin = statement.is_guess ? Origin::assumed : Origin::file;
  if (settings.has(statement.key) && settings.origin(statement.key) > origin) return;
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
  scanner.apply(settings, stack.size);
  if (scanner.dicom_pedestal != 0 && stack.format == dicom_format().name)
    settings.set("calibration.dark", scanner.dicom_pedestal, Origin::scanner);
}

}  // namespace

ReadOptions read_options(const Config& config) {
  const Arguments& settings = config.settings;
  ReadOptions options = calibration_read_options(config);
  if (settings.has("input.dataset")) options.dataset = settings.text("input.dataset");
  if (settings.has("input.series")) options.series = settings.integer("input.series");
  return options;
}

ReadOptions calibration_read_options(const Config& config) {
  const Arguments& settings = config.settings;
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
  return {.raw = layout};
}

std::vector<Path> named_files(const Config& config) {
  std::vector<Path> paths;
  for_each_value(config, [&](const Arguments& arguments, const std::string& name) {
    if (arguments.is_path(name)) paths.emplace_back(arguments.text(name));
  });
  return paths;
}

EarlierRun add_metadata(const Request& request, const StackInfo& stack, Config& config,
                        const Warn& warn) {
  const bool only_describes = request.output.empty() && config.stages.empty();
  if (!stack.refusal.empty() && !only_describes) throw DataError(stack.refusal);
  Arguments& settings = config.settings;
  if (stack.top) settings.set("input.saturation", *stack.top, Origin::file);
  add_angles(stack, settings, warn);
  for (const Statement& statement : stack.statements)
    add_statement(stack.files.front(), statement, settings, warn);
  add_exposures(stack, config.stages);
  EarlierRun earlier;
  if (request.inputs.size() == 1)
    earlier = read_report(report_path(request.inputs.front()), stack, config, warn);
  if (!request.scanner.empty()) add_scanner(find_scanner(request.scanner), stack, settings);
  return earlier;
}

OutputInfo output_info(const Sweep& output) {
  const Geometry& geometry = output.geometry;
  return {output.size,         output.views,      output.type,
          geometry.angles_deg, geometry.pixel_mm, geometry.foot_px};
}

}  // namespace tomoprep
