#pragma once

#include <string>
#include <vector>

#include "io/formats/stack.hpp"
#include "pipeline/backend/backend.hpp"

namespace tomoprep::app {

/// One pass's time and memory traffic for one view.
struct PassTime {
  std::string stages;
  std::string kind;
  double ms = 0;
  std::size_t bytes = 0;  ///< The pass's minimum traffic: PlannedPass::traffic().
};

/// Returns each pass's median time over the stack's first views, launched one at a time.
std::vector<PassTime> time_passes(ComputeBackend& backend, const Plan& plan, Stack& stack,
                                  bool graph);

/// Returns the bytes read plus written per millisecond by a copy too large for any cache.
double measure_copy_rate(ComputeBackend& backend);

}  // namespace tomoprep::app
