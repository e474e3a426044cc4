#pragma once

#include <string>

#include "kernels/pass.hpp"

namespace tomoprep {

/// The kernel that does most of a pass's work on a GPU.
struct GpuKernel {
  std::string name;  ///< As a profiler shows it, or the start of that.
  bool is_fused = false;
  int walked = 0;  ///< The operations that it has not compiled in, and branches to at run time.

  [[nodiscard]] std::string in_words() const;
};

GpuKernel gpu_kernel(const Pass& pass);

}  // namespace tomoprep
