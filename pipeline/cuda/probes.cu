// Compiles kernels for the stages' operations.

#include "kernels/cuda/find_peak.cuh"
#include "kernels/cuda/medians.cuh"
#include "kernels/cuda/trim.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const Medians&);
template Kernel prepare<stages::Ops>(const Pass&, const Trim&);
template Kernel prepare<stages::Ops>(const Pass&, const FindPeak&);

}  // namespace tomoprep::cuda
