#pragma once

#include "kernels/cuda/resources.hpp"

namespace tomoprep {

/// Which GPU a back end is on, and how it treats the calling thread's current one.
struct Gpu {
  int number = 0;
  bool stays_current = false;  ///< See BackendOptions.

  /// Makes it current for good, where that is allowed. A failure shows in the next call.
  void settle() const {
    if (stays_current && cudaSetDevice(number) != cudaSuccess)
      static_cast<void>(cudaGetLastError());
  }

  [[nodiscard]] cuda::DeviceScope scope() const {
    settle();
    return cuda::DeviceScope(number);
  }
};

}  // namespace tomoprep
