#pragma once

// The parts of JSON that a report and a pipeline's description share. docs/report.md has their
// keys.

#include "data/sweep.hpp"
#include "pipeline/config/config.hpp"
#include "pipeline/config/json.hpp"

namespace tomoprep {

/// The resolved configuration, with its first `stages` stages.
Json configuration_json(const Configuration& config, std::size_t stages);
Json geometry_json(const SweepInfo& output);
/// The shape, the type and the domain of a result, and where its slices are.
Json output_json(const SweepInfo& output);

}  // namespace tomoprep
