#pragma once

#include <span>

#include "data/dtype.hpp"
#include "kernels/backprojection.hpp"

namespace tomoprep::cpu {

/// Ends a volume: divides each voxel of `sums` by the share of the path that has seen it, and
/// stores it in `result`, as `type`. For float32 the two are the same memory. It runs on the
/// caller's threads.
void finish_volume(const Backprojection& pattern, std::span<const ViewProjection> views,
                   bool has_all_views, float* sums, DType type, std::byte* result);

}  // namespace tomoprep::cpu
