// Compiles the maps, and the kernels that only look at a frame, for any chain of operations.

#include "kernels/cuda/blades.cuh"
#include "kernels/cuda/find_peak.cuh"
#include "kernels/cuda/map.cuh"
#include "kernels/cuda/medians.cuh"
#include "kernels/cuda/trim.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const Pointwise&);
template Kernel prepare<stages::Ops>(const Pass&, const Medians&);
template Kernel prepare<stages::Ops>(const Pass&, const FindBlades&);
template Kernel prepare<stages::Ops>(const Pass&, const Trim&);
template Kernel prepare<stages::Ops>(const Pass&, const FindPeak&);

}  // namespace tomoprep::cuda
