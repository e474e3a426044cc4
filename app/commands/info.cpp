#include <fmt/core.h>

#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "app/terminal.hpp"
#include "io/discovery/folder.hpp"
#include "io/discovery/studies.hpp"
#include "runs/json.hpp"
#include "runs/metadata.hpp"

namespace tomoprep::app {
namespace {

int frames_of(const std::unique_ptr<Stack>& stack) { return stack ? stack->info().frames : 0; }

Json list_or_null(const std::vector<double>& list) { return list.empty() ? Json() : Json(list); }

Json json_of(const Study& study) {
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
               {"dark_frames", frames_of(study.stack().darks())},
               {"flat_frames", frames_of(study.stack().flats())},
               {"angles_deg", list_or_null(study.sweep().geometry.angles_deg)},
               {"mas", list_or_null(stack.mas)},
               {"settings", values}};
  if (!study.not_counts(0).empty()) json["not_counts"] = study.not_counts(0);
  if (!stack.refusal.empty()) json["error"] = stack.refusal;
  return json;
}

void print_table(const Study& study) {
  const StackInfo& stack = study.stack().info();
  const auto row = [](std::string_view key, const auto& value, Origin origin = Origin::file) {
    fmt::print("{:<32}{:<34} {}\n", key, printable(concat(value)), name(origin));
  };
  row("format", concat(stack.format, ", ", counted(stack.files.size(), "file")));
  row("frames", stack.frames);
  row("width x height", concat(stack.size));
  row("dtype", name(stack.type));
  if (const auto& heights = study.sweep().heights)
    row("heights", concat(heights->first, " to ", heights->at(heights->count - 1), " mm"));
  if (const int darks = frames_of(study.stack().darks()); darks > 0) row("dark frames", darks);
  if (const int flats = frames_of(study.stack().flats()); flats > 0) row("flat frames", flats);
  if (!stack.mas.empty()) row("mAs", in_words(stack.mas));
  const Arguments& settings = study.config().settings;
  for (const Parameter& parameter : settings.parameters()) {
    const std::string& key = parameter.name;
    if (settings.has(key)) row(key, in_words(settings.value(key)), settings.origin(key));
  }
}

/// Describes one study of a folder: the keys of a single stack, or an `error` if it is unreadable.
Json json_of(const FoundStudy& found, Request request, const Configuration& config) {
  Json json = {{"name", found.name.string()},
               {"series_number", found.series_number ? Json(*found.series_number) : Json()},
               {"first_file", found.files.front().string()}};
  std::vector<std::string> warnings = found.warnings;
  try {
    if (!found.problem.empty()) throw DataError(found.problem);
    request.inputs = found.files;
    json.update(
        json_of(Study(request, config, [&](const auto& text) { warnings.push_back(text); })));
  } catch (const Interrupted&) {
    throw;
  } catch (const BaseError& error) {
    json["error"] = error.what();
  }
  json["warnings"] = warnings;
  return json;
}

std::string summary_of(const Json& sweep) {
  if (sweep.contains("error")) return sweep["error"].get<std::string>();
  std::string text =
      fmt::format("{} of {} x {}, {}, {}", counted(sweep["frames"].get<int>(), "view"),
                  sweep["width"].get<int>(), sweep["height"].get<int>(),
                  sweep["dtype"].get<std::string>(), sweep["format"].get<std::string>());
  if (const Json& angles = sweep["angles_deg"]; !angles.is_null())
    text += fmt::format(", {:g} to {:g} degrees", angles.front().get<double>(),
                        angles.back().get<double>());
  const std::size_t warnings = sweep["warnings"].size();
  return warnings == 0 ? text : concat(text, ", ", counted(warnings, "warning"));
}

void list_sweeps(const Request& request, bool as_json) {
  // The configuration's warnings have been printed already.
  Configuration config = load_config(request, [](const std::string&) {});
  config.stages.clear();
  erase_slices(config.settings);
  Json sweeps = Json::array();
  std::size_t longest = std::string_view("name").size();
  for (const FoundStudy& found :
       find_studies(request.inputs.front(), read_options(config, request.poll), named_files(config),
                    [](const std::string&) {})) {
    sweeps.push_back(json_of(found, request, config));
    longest = std::max(longest, printable(found.name.string()).size());
  }
  if (as_json) return fmt::print("{}", to_text({{"sweeps", sweeps}}));
  fmt::print("{:<{}}  {:>6}  {}\n", "name", longest, "series", "holds");
  for (const Json& sweep : sweeps) {
    const Json& number = sweep["series_number"];
    fmt::print("{:<{}}  {:>6}  {}\n", printable(sweep["name"].get<std::string>()), longest,
               number.is_null() ? "" : number.dump(), printable(summary_of(sweep)));
  }
}

void info(const CommandLine& line) {
  const Request request = read_request(line);
  try {
    const Study study = open_input(request);
    if (const std::string& refusal = study.stack().info().refusal; !refusal.empty())
      print_warning(refusal);
    line.has("json") ? fmt::print("{}", to_text(json_of(study))) : print_table(study);
  } catch (const SeveralStacks&) {
    if (request.inputs.size() > 1) throw;
    list_sweeps(request, line.has("json"));
  }
}

}  // namespace

Command info_command() {
  return {
      .name = "info",
      .arguments = "INPUT... [OPTIONS]",
      .summary = "Show what a stack is and where each value came from, or list a folder's sweeps",
      .options = {{"Output", {{"json", "", "Print JSON"}}}, input_options()},
      .examples = {"scan.h5", "tiffs/ --angles angles.txt --json", "export/",
                   "export/ --set input.series=3"},
      .most_positional = kAnyNumber,
      .run = info};
}

}  // namespace tomoprep::app
