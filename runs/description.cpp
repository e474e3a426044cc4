#include "runs/description.hpp"

#include "io/discovery/studies.hpp"
#include "runs/metadata.hpp"

namespace tomoprep {
namespace {

int frame_count(const std::unique_ptr<Stack>& stack) { return stack ? stack->info().frames : 0; }

Json list_or_null(const std::vector<double>& list) { return list.empty() ? Json() : Json(list); }

/// Describes one study of a folder: the keys of a single stack, or an `error` if it is unreadable.
Json describe_found(const FoundStudy& found, Request request, const Configuration& config) {
  Json json = {{"name", found.name.string()},
               {"series_number", found.series_number ? Json(*found.series_number) : Json()},
               {"first_file", found.files.front().string()}};
  std::vector<std::string> warnings = found.warnings;
  try {
    if (!found.problem.empty()) throw DataError(found.problem);
    request.inputs = found.files;
    json.update(describe_study(
        Study(request, config, [&](const auto& text) { warnings.push_back(text); })));
  } catch (const Interrupted&) {
    throw;
  } catch (const BaseError& error) {
    json["error"] = error.what();
  }
  json["warnings"] = warnings;
  return json;
}

Configuration without_stages(const Request& request, const Warn& warn) {
  Configuration config = load_config(request, warn);
  config.stages.clear();
  erase_slices(config.settings);
  return config;
}

}  // namespace

Study open_input(const Request& request, const Warn& warn) {
  return {request, without_stages(request, warn), warn};
}

Json describe_study(const Study& study) {
  const StackInfo& stack = study.stack().info();
  const Arguments& settings = study.config().settings;
  Json values = Json::object();
  for (const Parameter& parameter : settings.parameters()) {
    if (!settings.has(parameter.name)) continue;
    values[parameter.name] = {{"value", to_json(settings.value(parameter.name))},
                              {"origin", name(settings.origin(parameter.name))}};
  }
  Json json = {{"format", stack.format},
               {"files", stack.files.size()},
               {"frames", stack.frames},
               {"height", stack.size.height},
               {"width", stack.size.width},
               {"dtype", name(stack.type)},
               {"dark_frames", frame_count(study.stack().darks())},
               {"flat_frames", frame_count(study.stack().flats())},
               {"angles_deg", list_or_null(study.sweep().geometry.angles_deg)},
               {"mas", list_or_null(stack.mas)},
               {"settings", values}};
  if (!study.not_counts(0).empty()) json["not_counts"] = study.not_counts(0);
  if (!stack.refusal.empty()) json["error"] = stack.refusal;
  return json;
}

Json describe_sweeps(const Request& request) {
  // Opening the folder as one stack has given the configuration's warnings already.
  const Warn silent = [](const std::string&) {};
  const Configuration config = without_stages(request, silent);
  Json sweeps = Json::array();
  for (const FoundStudy& found : find_studies(
           request.inputs.front(), read_options(config, request.poll), named_files(config), silent))
    sweeps.push_back(describe_found(found, request, config));
  return {{"sweeps", sweeps}};
}

}  // namespace tomoprep
