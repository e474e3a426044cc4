#pragma once

// Which frames of a stack a configuration takes, and whether their values suit its stages.

#include <span>
#include <string>

#include "io/formats/stack.hpp"
#include "pipeline/config/config.hpp"

namespace tomoprep {

/// Selects a stack's frames by `input.select` and `input.skip`.
Selection select_frames(const StackInfo& stack, const Arguments& settings);

/// Why the selected frames are not one sweep, naming the file. Empty if they are, or if the user
/// has chosen them.
std::string why_no_sweep(const StackInfo& stack, const Selection& selection,
                         const Arguments& settings);

/// Whether values that the header says are not counts are treated as counts after these stages: the
/// user has set `input.domain`, or a stage converts them.
bool has_become_counts(const Arguments& settings, std::span<const StageConfig> stages);

/// Throws UsageError if a stage takes the logarithm of values that are not counts. `cause` says why
/// the input's values are not counts, and is empty if they are.
void check_logarithm(const Configuration& config, const std::string& cause);

}  // namespace tomoprep
