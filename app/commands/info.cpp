#include <fmt/core.h>

#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "pipeline/files/report.hpp"

namespace tomoprep::app {
namespace {

int frames_of(const std::unique_ptr<Stack>& stack) { return stack ? stack->info().frames : 0; }

void print_json(const Study& study) {
  const StackInfo& stack = study.stack().info();
  const Arguments& settings = study.config().settings;
  const std::vector<double>& angles = study.sweep().geometry.angles_deg;
  Json values = Json::object();
  for (const Parameter& parameter : settings.parameters()) {
    if (!settings.has(parameter.name)) continue;
    values[parameter.name] = {{"value", to_json(settings.value(parameter.name))},
                              {"origin", name(settings.origin(parameter.name))}};
  }
  fmt::print("{}", to_text({{"format", stack.format},
                            {"files", stack.files.size()},
                            {"frames", stack.frames},
                            {"height", stack.size.height},
                            {"width", stack.size.width},
                            {"dtype", name(stack.type)},
                            {"dark_frames", frames_of(study.stack().darks())},
                            {"flat_frames", frames_of(study.stack().flats())},
                            {"angles_deg", angles.empty() ? Json() : Json(angles)},
                            {"settings", values}}));
}

void print_table(const Study& study) {
  const StackInfo& stack = study.stack().info();
  const auto row = [](std::string_view key, const auto& value, Origin origin = Origin::file) {
    fmt::print("{:<32}{:<34} {}\n", key, value, name(origin));
  };
  row("format", concat(stack.format, ", ", counted(stack.files.size(), "file")));
  row("frames", stack.frames);
  row("width x height", concat(stack.size));
  row("dtype", name(stack.type));
  if (const int darks = frames_of(study.stack().darks()); darks > 0) row("dark frames", darks);
  if (const int flats = frames_of(study.stack().flats()); flats > 0) row("flat frames", flats);
  const Arguments& settings = study.config().settings;
  for (const Parameter& parameter : settings.parameters()) {
    const std::string& key = parameter.name;
    if (settings.has(key)) row(key, in_words(settings.value(key)), settings.origin(key));
  }
}

void info(const CommandLine& line) {
  const Study study = open_input(read_request(line));
  line.has("json") ? print_json(study) : print_table(study);
}

}  // namespace

Command info_command() {
  return {.name = "info",
          .arguments = "INPUT... [OPTIONS]",
          .summary = "Show what a stack is, and where each value came from",
          .options = {{"Output", {{"json", "", "Print JSON"}}}, input_options()},
          .examples = {"scan.h5", "tiffs/ --angles angles.txt --json"},
          .most_positional = kAnyNumber,
          .run = info};
}

}  // namespace tomoprep::app
