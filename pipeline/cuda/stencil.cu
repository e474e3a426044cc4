// Compiles kernels for the stages' operations.

#include "kernels/cuda/outliers.cuh"
#include "kernels/cuda/stencil.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const Stencil&);
template Kernel prepare<stages::Ops>(const Pass&, const Outliers&);

}  // namespace tomoprep::cuda
