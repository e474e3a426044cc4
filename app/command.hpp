#pragma once

#include <string>
#include <vector>

#include "app/command_line.hpp"

namespace tomoprep::app {

struct Command {
  std::string name;
  std::string arguments;  ///< The arguments, as the usage line shows them.
  std::string summary;
  std::vector<OptionGroup> options;
  std::vector<std::string> examples;
  std::size_t most_positional = 0;
  /// Runs the command, and reports failure by throwing.
  void (*run)(const CommandLine&) = nullptr;
};

inline constexpr std::size_t kAnyNumber = -1;

Command run_command();
Command batch_command();
Command info_command();
Command stages_command();
Command plan_command();
Command phantom_command();
Command calibrate_command();
Command preview_command();
Command profile_command();
Command bench_command();

}  // namespace tomoprep::app
