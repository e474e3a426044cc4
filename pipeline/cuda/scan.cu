// Compiles kernels for the stages' operations.

#include "kernels/cuda/scan.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const Scan&);

}  // namespace tomoprep::cuda
