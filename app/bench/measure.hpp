#pragma once

#include <span>

#include "app/bench/cases.hpp"
#include "pipeline/backend/backend.hpp"

namespace tomoprep::app {

struct Timing {
  double ms = 0;
  double floor_ms = 0;  ///< The time to copy the same traffic: the input once, the output once.
  double error = 0;     ///< The relative L2 error, from checked_error().
};

struct BenchOptions {
  BackendOptions backend;
  bool fuse = true;
  bool graph = true;
};

/// Times a sweep of `frames` through the public interface. Throws DeviceError if the result that
/// was timed is wrong.
Timing time_case(Route route, ComputeBackend& backend, const BenchJob& job,
                 std::span<const std::byte> frames, const BenchOptions& options);

}  // namespace tomoprep::app
