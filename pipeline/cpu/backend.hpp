#pragma once

#include <memory>
#include <string>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// `instead_of_gpu` says why no GPU is used, where one was looked for.
std::unique_ptr<Backend> open_cpu_backend(int threads, std::string instead_of_gpu);

}  // namespace tomoprep
