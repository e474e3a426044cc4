#pragma once

#include "data/frame_source.hpp"
#include "data/sweep.hpp"
#include "pipeline/config/config.hpp"

namespace tomoprep {

/// Whether the sweep's axis or its sign is only assumed: by a default, a scanner preset, or a
/// header that leaves it open.
bool assumes_direction(const Configuration& config);

/// Looks at the views for the sweep's axis and sign. Clear evidence settles in `config` those that
/// are assumed, and gets a warning against those that are stated. Returns whether a value has
/// changed.
bool settle_direction(Configuration& config, const SweepInfo& sweep, const FrameSource& views,
                      const Warn& warn);

}  // namespace tomoprep
