#pragma once

#include <algorithm>
#include <cstddef>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// Bytes of the back end's own memory.
struct MemoryNeed {
  std::size_t fixed = 0;
  std::size_t images = 0;
  std::size_t slots = 0;

  [[nodiscard]] std::size_t total() const { return fixed + images + slots; }
};

inline MemoryNeed memory_need(const Plan& plan, const ExecutorOptions& options) {
  return {plan.fixed_bytes, plan.view_bytes * options.launch_views,
          (plan.input_bytes() + plan.output_bytes()) * options.slots};
}

/// The slots for a sweep from file to file. Each has a thread that reads into it and writes from
/// it, so more are faster, until pinning them costs more than they save.
inline int slots_for_files(const Plan& plan, int threads) {
  constexpr std::size_t kBudget = 576 << 20;
  const std::size_t fitting = kBudget / (plan.input_bytes() + plan.output_bytes());
  const int most = static_cast<int>(std::clamp<std::size_t>(fitting, 2, 16));
  return std::min({std::max(threads, 3), most, plan.input.views});
}

}  // namespace tomoprep
