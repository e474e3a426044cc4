#pragma once

// Gives each pass its kernel. The definitions are spread over the .cu files of this folder, which
// know the stages' operations, so that they can compile side by side.

#include "kernels/cuda/launch.hpp"
#include "stages/all.hpp"

namespace tomoprep::cuda {

/// Returns the kernel that walks all of the pass's operations at run time.
template <class Pattern>
Kernel general_kernel(const Pass& pass, const Pattern& pattern) {
  return prepare<stages::Ops>(pass, pattern);
}

template <class Pattern>
Kernel kernel_for(const Pass& pass, const Pattern& pattern) {
  return general_kernel(pass, pattern);
}

// These patterns have fused chains, which pipeline/plan/fused_chains.hpp lists.
Kernel kernel_for(const Pass& pass, const Pointwise& pattern);
Kernel kernel_for(const Pass& pass, const Stencil& pattern);
Kernel kernel_for(const Pass& pass, const MedianFilter& pattern);
Kernel kernel_for(const Pass& pass, const Scan& pattern);
Kernel kernel_for(const Pass& pass, const RecursiveFilter& pattern);
Kernel kernel_for(const Pass& pass, const LineStencil& pattern);
Kernel kernel_for(const Pass& pass, const LineFilter& pattern);
Kernel kernel_for(const Pass& pass, const CellMeans& pattern);

inline Kernel kernel_for(const Pass& pass, const Backprojection& pattern) {
  return prepare_backprojection(pass, pattern);
}

}  // namespace tomoprep::cuda
