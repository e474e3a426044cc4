// Instantiates the kernels of the line stencil, the line filter and the cell means.

#include "kernels/cuda/cell_means.cuh"
#include "kernels/cuda/line_filter.cuh"
#include "kernels/cuda/line_stencil.cuh"
#include "pipeline/backend/cuda/kernels.hpp"
#include "pipeline/plan/fused_chains.hpp"

namespace tomoprep::cuda {
namespace {

template <class Pattern>
Kernel usual_kernel(const Pass& pass, const Pattern& pattern) {
  return prepare<fused::Usual>(fused::Usual::fit<stages::Ops>(pass).value(), pattern);
}

}  // namespace

Kernel kernel_for(const Pass& pass, const LineStencil& pattern) {
  return usual_kernel(pass, pattern);
}
Kernel kernel_for(const Pass& pass, const LineFilter& pattern) {
  return usual_kernel(pass, pattern);
}
Kernel kernel_for(const Pass& pass, const CellMeans& pattern) {
  return usual_kernel(pass, pattern);
}

}  // namespace tomoprep::cuda
