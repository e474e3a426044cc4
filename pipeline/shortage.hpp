#pragma once

// Building an executor where memory is short.

#include <memory>

#include "data/error.hpp"
#include "pipeline/backend.hpp"

namespace tomoprep {

/// As Backend::build(), but a lack of memory says how much is needed.
std::unique_ptr<Executor> build_or_explain(Backend& backend, const Plan& plan,
                                           const ExecutorOptions& options);

/// The same, but it first tries again with fewer slots, down to one.
std::unique_ptr<Executor> build_what_fits(Backend& backend, const Plan& plan,
                                          ExecutorOptions options);

}  // namespace tomoprep
