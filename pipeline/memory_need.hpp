#pragma once

#include <cstddef>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// Bytes of the back end's own memory.
struct MemoryNeed {
  std::size_t fixed = 0;
  std::size_t images = 0;
  std::size_t slots = 0;
};

inline MemoryNeed memory_need(const Plan& plan, const ExecutorOptions& options) {
  return {plan.fixed_bytes, plan.view_bytes * options.launch_views,
          (plan.input_bytes() + plan.output_bytes()) * options.slots};
}

}  // namespace tomoprep
