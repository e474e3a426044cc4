#pragma once

#include <span>

#include "pipeline/backend.hpp"

namespace tomoprep::app {

struct Timing {
  double ms = 0;
  double floor_ms = 0;  ///< A plain copy of the same traffic: the input once, the output once.
  double error = 0;     ///< The worst view's, relative in L2, against the CPU's unfused result.
};

/// The median time for a sweep whose frames are in the back end's own memory. Throws DeviceError if
/// the result that was timed is wrong.
Timing time_resident(Backend& backend, const Recipe& recipe, std::span<const std::byte> frames,
                     bool fuse, bool graph);

}  // namespace tomoprep::app
