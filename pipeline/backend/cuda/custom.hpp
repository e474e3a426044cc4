#pragma once

#include <span>

#include "kernels/cuda/launch.hpp"

namespace tomoprep {

/// Calls the caller's function for `frames` views, in the way that its mode asks for. `views` are
/// the launch's, and empty while graphs are captured or the passes are warmed up.
void call_on_gpu(const CustomFunction& function, const Pass& pass, const cuda::Buffers& buffers,
                 int frames, std::span<const CustomView> views, cudaStream_t stream);

}  // namespace tomoprep
