#pragma once

#include <vector>

#include "data/frame_source.hpp"
#include "data/sweep.hpp"

namespace tomoprep {

/// Backprojects views as they are into slices, on the CPU, as `run --slices` with no stages does.
/// `views` has samples of the sweep's working type.
std::vector<FloatFrame> backproject(const SweepInfo& sweep, const ReadSamples& views,
                                    SliceHeights heights);

}  // namespace tomoprep
