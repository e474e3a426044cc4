#pragma once

#include "base/host_memory.hpp"
#include "runs/run.hpp"

namespace tomoprep {

struct StackInMemory {
  SweepInfo shape;
  HostMemory frames;
  Json report;  ///< As a run writes it, but with no hashes.
};

/// Processes a study into host memory. Frames that are `given`, by role, win over the
/// configuration's.
StackInMemory process_in_memory(const Request& request, const BackendOptions& backend,
                                const RunOptions& options,
                                std::map<std::string, FrameSource> given);

}  // namespace tomoprep
