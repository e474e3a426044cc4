// Instantiates the stencil, median, scan and recursive kernels, for any chain of operations.

#include "kernels/cuda/median_filter.cuh"
#include "kernels/cuda/recursive.cuh"
#include "kernels/cuda/scan.cuh"
#include "kernels/cuda/stencil.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const Stencil&);
template Kernel prepare<stages::Ops>(const Pass&, const MedianFilter&);
template Kernel prepare<stages::Ops>(const Pass&, const Scan&);
template Kernel prepare<stages::Ops>(const Pass&, const RecursiveFilter&);

}  // namespace tomoprep::cuda
