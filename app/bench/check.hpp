#pragma once

#include <functional>
#include <span>

#include "pipeline/plan/plan.hpp"

namespace tomoprep::app {

using FrameOf = std::function<std::span<const std::byte>(int view)>;

/// The worst view's difference from the CPU's unfused result, relative in L2. Throws DeviceError if
/// it is over a chain's tolerance. Views with an empty `result` are passed over.
double checked_error(const PlanInputs& plan_inputs, const FrameOf& input, const FrameOf& result);

}  // namespace tomoprep::app
