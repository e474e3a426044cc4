#pragma once

#include <functional>
#include <span>

#include "app/bench/cases.hpp"

namespace tomoprep::app {

using FrameOf = std::function<std::span<const std::byte>(int view)>;

/// Returns the largest relative L2 error of any view's `result` against the CPU's unfused result.
/// Throws DeviceError if it exceeds the accuracy of a chain of stages, with the job's allowance.
/// Views whose `result` is empty are skipped.
double checked_error(const BenchJob& job, const FrameOf& input, const FrameOf& result);

/// The same for a volume, of which `result` gives a slice. Three slices across its height are
/// checked.
double checked_volume_error(PlanInputs plan_inputs, const FrameOf& input, const FrameOf& result);

}  // namespace tomoprep::app
