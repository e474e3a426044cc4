// Instantiates the stencil, median and scan kernels, for any chain of operations.

#include "kernels/cuda/median_filter.cuh"
#include "kernels/cuda/scan.cuh"
#include "kernels/cuda/stencil.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const Stencil&);
template Kernel prepare<stages::Ops>(const Pass&, const MedianFilter&);
template Kernel prepare<stages::Ops>(const Pass&, const Scan&);

}  // namespace tomoprep::cuda
