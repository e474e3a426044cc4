// Instantiates the plane filter and the reshape kernel, for any chain of operations.

#include "kernels/cuda/plane_filter.cuh"
#include "kernels/cuda/reshape.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const PlaneFilter&);
template Kernel prepare<stages::Ops>(const Pass&, const Reshape&);

}  // namespace tomoprep::cuda
