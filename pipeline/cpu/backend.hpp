#pragma once

#include <functional>
#include <memory>
#include <string>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// `instead_of_gpu` says why no GPU is used, where one was looked for.
std::unique_ptr<Backend> open_cpu_backend(int threads, std::string instead_of_gpu);

/// As many as are wanted, or all for 0, but no more than the process may use.
int usable_threads(int wanted);

/// Runs `work`, and holds the parallel loops in it to that many threads.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace tomoprep
