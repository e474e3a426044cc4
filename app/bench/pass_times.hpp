#pragma once

#include <string>
#include <vector>

#include "io/formats/stack.hpp"
#include "pipeline/backend/backend.hpp"

namespace tomoprep::app {

/// For one view.
struct PassTime {
  std::string stages;
  std::string kind;
  double ms = 0;
  std::size_t bytes = 0;  ///< As PlannedPass::traffic().
};

/// The medians over the stack's first views, which go one at a time.
std::vector<PassTime> time_passes(ComputeBackend& backend, const Plan& plan, Stack& stack,
                                  bool graph);

/// The bytes that a copy too large for any cache reads and writes in a millisecond.
double measure_copy_rate(ComputeBackend& backend);

}  // namespace tomoprep::app
