#include "pipeline/backend/out_of_memory.hpp"

#include <algorithm>

namespace tomoprep {

std::unique_ptr<Executor> build_or_explain(ComputeBackend& backend, const Plan& plan,
                                           const ExecutorOptions& options) {
  try {
    return backend.build(plan, options);
  } catch (const OutOfMemory& error) {
    const Footprint need = backend.memory_need(plan, options);
    throw OutOfMemory(
        error.what(), "; with ", counted(options.slots, "frame"), " in flight, these stages need ",
        byte_size(need.host), " on the host",
        need.device > 0 ? concat(" and ", byte_size(need.device), " on the GPU") : "");
  }
}

std::unique_ptr<Executor> build_what_fits(ComputeBackend& backend, const Plan& plan,
                                          ExecutorOptions options) {
  while (options.slots > 1) {
    try {
      return backend.build(plan, options);
    } catch (const OutOfMemory&) {
      options.slots /= 2;
      options.launch_views = std::min(options.launch_views, divide_up(options.slots, 2));
      options.memory.reset();  // Shared slot memory is pinned whole, which may be what failed.
    }
  }
  return build_or_explain(backend, plan, options);
}

}  // namespace tomoprep
