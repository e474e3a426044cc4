#pragma once

// Between the configuration and the files: what each says about the other.

#include <vector>

#include "io/formats/formats.hpp"
#include "pipeline/plan/plan.hpp"
#include "runs/earlier_output.hpp"
#include "runs/request.hpp"

namespace tomoprep {

/// How the projections are read. `poll` is called before each file is opened.
ReadOptions read_options(const Configuration& config, const std::function<void()>& poll);
/// How darks, flats and other images are read: a raw layout holds for them too.
ReadOptions calibration_read_options(
    const Configuration& config, const std::function<void()>& poll = [] {});

/// The files that a configuration names or matches, which are no projections even if they lie among
/// them.
std::vector<Path> named_files(const Configuration& config);

/// Whether the stack is only shown, so that what keeps it from being processed is no error.
bool only_describes(const Request& request, const Configuration& config);

/// Fills in what `config` leaves open: from the stack's header and the report beside it, and under
/// those from the request's scanner preset.
/// Returns what read_report() does.
EarlierRun add_metadata(const Request& request, const StackInfo& stack, Configuration& config,
                        const Warn& warn);

OutputInfo output_info(const SweepInfo& output);

}  // namespace tomoprep
