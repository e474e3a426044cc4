// Compiles kernels for the stages' operations.

#include "kernels/cuda/recursive.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const RecursiveFilter&);

}  // namespace tomoprep::cuda
