// Instantiates the plane filter, the non-local means and the reshape kernel, for any chain of
// operations.

#include "kernels/cuda/non_local_means.cuh"
#include "kernels/cuda/plane_filter.cuh"
#include "kernels/cuda/reshape.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const PlaneFilter&);
template Kernel prepare<stages::Ops>(const Pass&, const NonLocalMeans&);
template Kernel prepare<stages::Ops>(const Pass&, const Reshape&);

}  // namespace tomoprep::cuda
