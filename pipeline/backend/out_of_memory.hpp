#pragma once

// Building an executor where memory is short.

#include <memory>

#include "base/error.hpp"
#include "pipeline/backend/backend.hpp"

namespace tomoprep {

/// Calls ComputeBackend::build(), and adds the memory needed to the message of an OutOfMemory.
std::unique_ptr<Executor> build_or_explain(ComputeBackend& backend, const Plan& plan,
                                           const ExecutorOptions& options);

/// Builds an executor, halving the slots after each OutOfMemory. If even one slot does not fit, it
/// throws as build_or_explain() does.
std::unique_ptr<Executor> build_what_fits(ComputeBackend& backend, const Plan& plan,
                                          ExecutorOptions options);

}  // namespace tomoprep
