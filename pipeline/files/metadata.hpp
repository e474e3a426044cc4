#pragma once

// Between the configuration and the files: what each says about the other.

#include <vector>

#include "data/formats/formats.hpp"
#include "pipeline/files/earlier_output.hpp"
#include "pipeline/files/request.hpp"
#include "pipeline/plan.hpp"

namespace tomoprep {

/// How the projections are read.
ReadOptions read_options(const Config& config);
/// How darks, flats and other images are read: a raw layout holds for them too.
ReadOptions calibration_read_options(const Config& config);

/// The files that a configuration names, which are no projections even if they lie among them.
std::vector<Path> named_files(const Config& config);

/// Fills in what `config` leaves open: from the stack's header and the report beside it, and under
/// those from the request's scanner preset.
/// Returns what read_report() does.
EarlierRun add_metadata(const Request& request, const StackInfo& stack, Config& config,
                        const Warn& warn);

OutputInfo output_info(const Sweep& output);

}  // namespace tomoprep
