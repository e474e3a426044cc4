#include <fmt/core.h>

#include "app/command.hpp"
#include "app/terminal.hpp"
#include "data/parameters/presets.hpp"
#include "pipeline/config/config.hpp"
#include "stages/registry.hpp"

namespace tomoprep::app {
namespace {

std::string terms(const Parameter& parameter) {
  std::string text = parameter.expectation();
  if (!parameter.unit.empty()) text += concat(" (", parameter.unit, ')');
  if (parameter.fallback) text += "; default " + to_toml(*parameter.fallback);
  return parameter.required ? text + "; required" : text;
}

void print_stage(const StageInfo& stage) {
  fmt::print("{}: {}\n\n{}", stage.type, stage.summary, wrap(stage.details, 2));
  if (!stage.needs_linear_input.empty()) {
    fmt::print("{}", wrap(concat("It cannot follow log: ", stage.needs_linear_input, '.'), 2));
  }
  for (const Parameter& parameter : stage.parameters) {
    fmt::print("\n  {}: {}\n{}", parameter.name, terms(parameter), wrap(parameter.help + '.', 6));
  }
}

void print_list() {
  for (const StageInfo& stage : all_stages()) {
    fmt::print("{:<15}{}\n", stage.type, stage.summary);
    for (const Parameter& parameter : stage.parameters) {
      fmt::print("{:<17}{}: {}\n", "", parameter.name, terms(parameter));
    }
  }
  fmt::print("\nPresets:\n");
  for (const Preset& preset : presets()) {
    std::vector<std::string> types;
    for (const StageConfig& stage : Configuration::parse(preset.toml).stages)
      types.push_back(stage.label());
    fmt::print("{:<17}{}{}{}\n", preset.name, preset.purpose, types.empty() ? "" : ": ",
               join(types));
  }
  fmt::print("\n`tomoprep stages NAME` has a stage's formula.\n");
}

void stages(const CommandLine& line) {
  line.positional().empty() ? print_list() : print_stage(find_stage(line.positional().front()));
}

}  // namespace

Command stages_command() {
  return {.name = "stages",
          .arguments = "[NAME]",
          .summary = "List the stages, with their parameters, units, ranges and defaults",
          .options = {},
          .examples = {"", "ramp"},
          .most_positional = 1,
          .run = stages};
}

}  // namespace tomoprep::app
