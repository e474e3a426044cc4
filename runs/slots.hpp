#pragma once

// Slot counts and memory estimates for runs on files. They need no open back end.

#include <algorithm>
#include <cstddef>

#include "pipeline/backend/executor.hpp"

namespace tomoprep {

inline std::size_t slot_bytes(const Plan& plan) {
  return plan.input.frame_bytes() + plan.result_bytes();
}

/// The minimum memory that an executor needs, not counting the kernels' scratch.
inline std::size_t least_bytes(const Plan& plan, const ExecutorOptions& options) {
  return (plan.volume ? plan.volume->sum_bytes() + plan.volume->extra_bytes() : 0) +
         plan.fixed_bytes + (plan.view_bytes * options.launch_views) +
         (slot_bytes(plan) * options.slots);
}

/// Chooses the executor's options for a sweep from file to file. Each slot has a thread that reads
/// into it and writes from it, so more slots are faster, until their page faults outweigh the gain.
inline ExecutorOptions options_for_files(const Plan& plan, int threads, bool on_cpu) {
  const auto fitting = [](std::size_t budget, std::size_t each, std::size_t least,
                          std::size_t most) {
    return static_cast<int>(std::clamp(budget / std::max<std::size_t>(each, 1), least, most));
  };
  // On the CPU, the views of one launch share a single read of the calibration maps.
  const int together = on_cpu ? fitting(128 << 20, plan.view_bytes, 1, 4) : 1;
  const int slots = std::min({std::max({threads, 3, 2 * together}),
                              fitting(576 << 20, slot_bytes(plan), 2, 16), plan.input.views});
  // A volume stays on the GPU, and comes down slice by slice as it is written.
  return {.slots = slots,
          .results = plan.volume && !on_cpu ? Side::device : Side::host,
          .launch_views = std::min(together, divide_up(slots, 2))};
}

}  // namespace tomoprep
