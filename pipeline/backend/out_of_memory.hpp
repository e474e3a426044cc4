#pragma once

// Building an executor where memory is short.

#include <memory>

#include "base/error.hpp"
#include "pipeline/backend/backend.hpp"

namespace tomoprep {

/// As ComputeBackend::build(), but a lack of memory says how much is needed.
std::unique_ptr<Executor> build_or_explain(ComputeBackend& backend, const Plan& plan,
                                           const ExecutorOptions& options);

/// The same, but it first tries again with fewer slots, down to one.
std::unique_ptr<Executor> build_what_fits(ComputeBackend& backend, const Plan& plan,
                                          ExecutorOptions options);

}  // namespace tomoprep
