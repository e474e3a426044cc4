#pragma once

// What runs on files can tell of their memory before a back end is open.

#include <algorithm>
#include <cstddef>

#include "pipeline/plan.hpp"

namespace tomoprep {

inline std::size_t slot_bytes(const Plan& plan) {
  return plan.input.frame_bytes() + plan.output.frame_bytes();
}

/// Without the kernels' scratch.
inline std::size_t least_bytes(const Plan& plan, int slots) {
  return plan.fixed_bytes + plan.view_bytes + (slot_bytes(plan) * slots);
}

/// The slots for a sweep from file to file. Each has a thread that reads into it and writes from
/// it, so more are faster, until pinning them costs more than they save.
inline int slots_for_files(const Plan& plan, int threads) {
  constexpr std::size_t kBudget = 576 << 20;
  const int most = static_cast<int>(std::clamp<std::size_t>(kBudget / slot_bytes(plan), 2, 16));
  return std::min({std::max(threads, 3), most, plan.input.views});
}

}  // namespace tomoprep
