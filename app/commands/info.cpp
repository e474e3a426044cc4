#include <fmt/core.h>

#include "app/command.hpp"
#include "app/shared_options.hpp"
#include "app/summary.hpp"
#include "app/terminal.hpp"
#include "io/discovery/folder.hpp"
#include "runs/description.hpp"

namespace tomoprep::app {
namespace {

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
  if (const auto darks = study.stack().darks()) row("dark frames", darks->info().frames);
  if (const auto flats = study.stack().flats()) row("flat frames", flats->info().frames);
  if (!stack.mas.empty()) row("mAs", in_words(stack.mas));
  const Arguments& settings = study.config().settings;
  for (const Parameter& parameter : settings.parameters()) {
    const std::string& key = parameter.name;
    if (settings.has(key)) row(key, in_words(settings.value(key)), settings.origin(key));
  }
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
  const Json described = describe_sweeps(request);
  if (as_json) return fmt::print("{}", to_text(described));
  const Json& sweeps = described["sweeps"];
  std::size_t longest = std::string_view("name").size();
  for (const Json& sweep : sweeps)
    longest = std::max(longest, printable(sweep["name"].get<std::string>()).size());
  fmt::print("{:<{}}  {:>6}  {}\n", "name", longest, "series", "holds");
  for (const Json& sweep : sweeps) {
    const Json& number = sweep["series_number"];
    fmt::print("{:<{}}  {:>6}  {}\n", printable(sweep["name"].get<std::string>()), longest,
               number.is_null() ? "" : to_line(number), printable(summary_of(sweep)));
  }
}

void info(const CommandLine& line) {
  const Request request = read_request(line);
  try {
    const Study study = open_input(request, print_warning);
    if (const std::string& refusal = study.stack().info().refusal; !refusal.empty())
      print_warning(refusal);
    line.has("json") ? fmt::print("{}", to_text(describe_study(study))) : print_table(study);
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
