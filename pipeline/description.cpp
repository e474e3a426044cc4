#include "pipeline/description.hpp"

#include <algorithm>

#include "pipeline/config/toml.hpp"

namespace tomoprep {
namespace {

/// Adds the arguments to `json`. A dotted name becomes a key in a nested object.
Json arguments_json(const Arguments& arguments, Json json = Json::object()) {
  for (const Parameter& parameter : arguments.parameters()) {
    const std::string& name = parameter.name;
    if (!arguments.has(name)) continue;
    std::string pointer = '/' + name;
    std::ranges::replace(pointer, '.', '/');
    json[Json::json_pointer(pointer)] = to_json(arguments.value(name));
  }
  return json;
}

}  // namespace

Json configuration_json(const Configuration& config, std::size_t stages) {
  Json json = arguments_json(config.settings, {{"version", kConfigVersion}});
  json["stage"] = Json::array();
  for (const StageConfig& stage : std::span(config.stages).first(stages)) {
    Json head = {{"type", stage.info->type}};
    if (!stage.name.empty()) head["name"] = stage.name;
    json["stage"].push_back(arguments_json(stage.arguments, head));
  }
  return json;
}

Json geometry_json(const SweepInfo& output) {
  Json geometry = arguments_json(describe(output.geometry, output.size))["geometry"];
  geometry.erase("reverse_angles");  // The angles include any reversal.
  return geometry;
}

Json output_json(const SweepInfo& output) {
  Json json = {{"frames", output.views},
               {"height", output.size.height},
               {"width", output.size.width},
               {"dtype", name(output.type)},
               {"domain", output.domain == Domain::unknown ? Json() : Json(name(output.domain))}};
  if (const auto& heights = output.heights)
    json["slices"] = {{"first_mm", heights->first},
                      {"step_mm", heights->step},
                      {"origin_px", output.geometry.volume_foot_px()}};
  return json;
}

}  // namespace tomoprep
