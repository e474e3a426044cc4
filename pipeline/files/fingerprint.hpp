#pragma once

#include <string>

#include "pipeline/plan.hpp"

namespace tomoprep {

/// A hash of all that an executor is built from. Plans that share it differ at most in their
/// sweeps and their feeds.
std::string fingerprint(const Plan& plan);

}  // namespace tomoprep
