#pragma once

// What runs on files can tell of their memory before a back end is open.

#include <algorithm>
#include <cstddef>

#include "pipeline/backend/executor.hpp"

namespace tomoprep {

inline std::size_t slot_bytes(const Plan& plan) {
  return plan.input.frame_bytes() + plan.output.frame_bytes();
}

/// Without the kernels' scratch.
inline std::size_t least_bytes(const Plan& plan, const ExecutorOptions& options) {
  return plan.fixed_bytes + (plan.view_bytes * options.launch_views) +
         (slot_bytes(plan) * options.slots);
}

/// For a sweep from file to file. Each slot has a thread that reads into it and writes from it, so
/// more are faster, until their pages cost more than they save.
inline ExecutorOptions options_for_files(const Plan& plan, int threads, bool on_cpu) {
  const auto fitting = [](std::size_t budget, std::size_t each, std::size_t least,
                          std::size_t most) {
    return static_cast<int>(std::clamp(budget / std::max<std::size_t>(each, 1), least, most));
  };
  // On the CPU, views that wait together share one reading of the maps.
  const int together = on_cpu ? fitting(128 << 20, plan.view_bytes, 1, 4) : 1;
  const int slots = std::min({std::max({threads, 3, 2 * together}),
                              fitting(576 << 20, slot_bytes(plan), 2, 16), plan.input.views});
  return {.slots = slots, .launch_views = std::min(together, divide_up(slots, 2))};
}

}  // namespace tomoprep
