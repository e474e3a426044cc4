// Instantiates the pointwise kernel and the probes, which write no image, for any chain of
// operations.

#include "kernels/cuda/blades.cuh"
#include "kernels/cuda/histogram.cuh"
#include "kernels/cuda/line_ends.cuh"
#include "kernels/cuda/map.cuh"
#include "kernels/cuda/sparse_medians.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

template Kernel prepare<stages::Ops>(const Pass&, const Pointwise&);
template Kernel prepare<stages::Ops>(const Pass&, const SparseMedians&);
template Kernel prepare<stages::Ops>(const Pass&, const FindBlades&);
template Kernel prepare<stages::Ops>(const Pass&, const LineEnds&);
template Kernel prepare<stages::Ops>(const Pass&, const HistogramSearch&);

}  // namespace tomoprep::cuda
