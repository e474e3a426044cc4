#pragma once

// The options that several commands take.

#include "app/command_line.hpp"
#include "pipeline/backend/backend.hpp"
#include "runs/study.hpp"

namespace tomoprep {
struct RunOptions;
}  // namespace tomoprep

namespace tomoprep::app {

inline constexpr int kMostDevices = 4096;

/// What describes the input.
OptionGroup input_options();
/// What chooses the stages.
OptionGroup stage_options();
OptionGroup backend_options();
/// The back end's options, and the watchdog of a run from files.
OptionGroup execution_options();
OptionGroup output_options(const std::string& value, const std::string& help);
/// The same, with those that shape a processed stack.
OptionGroup result_options(const std::string& value, const std::string& help);

/// From those of the options above that the command has.
Request read_request(const CommandLine& line);
std::vector<Path> config_files(const CommandLine& line);
DType read_output_type(const CommandLine& line);
BackendOptions read_backend(const CommandLine& line);
RunOptions read_run_options(const CommandLine& line);

/// The input as it is, with no stages.
Study open_input(const Request& request);

}  // namespace tomoprep::app
