#pragma once

// What `info` tells of a stack, or of the sweeps in a folder.

#include "pipeline/config/json.hpp"
#include "runs/study.hpp"

namespace tomoprep {

/// Opens the request's input as a study with no stages.
Study open_input(const Request& request, const Warn& warn);

Json describe_study(const Study& study);

/// Describes each sweep in the request's folder. One that cannot be read has an `error`.
Json describe_sweeps(const Request& request);

}  // namespace tomoprep
