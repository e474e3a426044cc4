#pragma once

// The options that several commands take.

#include "app/command_line.hpp"
#include "pipeline/backend.hpp"
#include "pipeline/files/study.hpp"

namespace tomoprep::app {

/// What describes the input.
OptionGroup input_options();
/// What chooses the stages.
OptionGroup stage_options();
OptionGroup backend_options();
OptionGroup output_options(const std::string& value, const std::string& help);

/// From those of the options above that the command has.
Request read_request(const CommandLine& line);
BackendOptions read_backend(const CommandLine& line);

/// The input as it is, with no stages.
Study open_input(const Request& request);

}  // namespace tomoprep::app
