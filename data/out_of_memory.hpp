#pragma once

#include "data/error.hpp"

namespace tomoprep {

/// An allocation on the GPU or on the host was refused. A smaller one may still work.
class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace tomoprep
