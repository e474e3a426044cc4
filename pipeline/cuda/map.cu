// Compiles kernels for the stages' operations.

#include "kernels/cuda/map.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const Pointwise&);

}  // namespace tomoprep::cuda
