#pragma once

#include <optional>
#include <span>
#include <tomoprep/tomoprep.hpp>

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
  std::optional<int> samples{};  ///< The timings behind a figure, if not the case's own number.
};

/// Times a sweep of `frames` through the public interface. Throws DeviceError if the result that
/// was timed is wrong.
Timing time_case(Route route, ComputeBackend& backend, const BenchJob& job,
                 std::span<const std::byte> frames, const BenchOptions& options);

/// Builds the job's pipeline, with `own` for the options that the job leaves open.
v1::Pipeline build_pipeline(const BenchJob& job, const ComputeBackend& backend,
                            const BenchOptions& options, v1::Options own);

/// time_case() for a job with slices.
Timing time_volume(Route route, ComputeBackend& backend, const BenchJob& job,
                   std::span<const std::byte> frames, const BenchOptions& options);

}  // namespace tomoprep::app
