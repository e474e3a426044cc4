// Compiles kernels for the stages' operations.

#include "kernels/cuda/line_filter.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const LineFilter&);

}  // namespace tomoprep::cuda
