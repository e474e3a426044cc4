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

/// The options that describe the input.
OptionGroup input_options();
/// The options that choose the stages.
OptionGroup stage_options();
OptionGroup backend_options();
/// The back end's options, and the watchdog of a run from files.
OptionGroup execution_options();
OptionGroup output_options(const std::string& value, const std::string& help);
/// output_options(), plus the options for a processed stack: --dtype, --export-geometry and
/// --strict.
OptionGroup result_options(const std::string& value, const std::string& help);

/// Builds a request from whichever of the shared options the command has.
Request read_request(const CommandLine& line);
std::vector<Path> config_files(const CommandLine& line);
DType read_output_type(const CommandLine& line);
BackendOptions read_backend(const CommandLine& line);
RunOptions read_run_options(const CommandLine& line);

}  // namespace tomoprep::app
