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
  const auto make = [&]<class Fit>(auto, Fit, const Pass& own) {
    return prepare<Fit>(own, pattern);
  };
  return fused::first_fit<Kernel>(pass, pattern, make).value();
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
