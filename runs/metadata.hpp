#pragma once

// Translates between the configuration and the files: read options one way, metadata the other.

#include <vector>

#include "io/formats/formats.hpp"
#include "pipeline/plan/plan.hpp"
#include "runs/earlier_output.hpp"
#include "runs/request.hpp"

namespace tomoprep {

class Study;

/// The options for reading the projections. `poll` is called before each file is opened.
ReadOptions read_options(const Configuration& config, const std::function<void()>& poll);
/// The options for reading darks, flats and other images. `input.raw` applies to them too.
ReadOptions calibration_read_options(
    const Configuration& config, const std::function<void()>& poll = [] {});

/// The files that a configuration names or matches by pattern. They are never taken as projections,
/// even if they lie among them.
std::vector<Path> named_files(const Configuration& config);

/// Whether the request only shows the stack, so that a reason not to process it is not an error.
bool only_describes(const Request& request, const Configuration& config);

/// Fills in what `config` leaves unset: from the stack's header and the report beside it, and with
/// lower priority from the request's scanner preset. Returns the result of read_report().
EarlierRun add_metadata(const Request& request, const StackInfo& stack, Configuration& config,
                        const Warn& warn);

OutputInfo output_info(const SweepInfo& output, const Study& study,
                       const std::vector<Remap>& remaps);

}  // namespace tomoprep
