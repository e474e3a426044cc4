// Instantiates the kernels that are bound by memory, for their fused chains. A build with
// TOMOPREP_WERROR fails if any of them spills registers.

#include "kernels/cuda/map.cuh"
#include "kernels/cuda/median_filter.cuh"
#include "kernels/cuda/scan.cuh"
#include "pipeline/backend/cuda/kernels.hpp"
#include "pipeline/plan/fused_chains.hpp"

namespace tomoprep::cuda {

using fused::first_fit;

extern template Kernel prepare<stages::Ops>(const Pass&, const Pointwise&);
extern template Kernel prepare<stages::Ops>(const Pass&, const Stencil&);
extern template Kernel prepare<stages::Ops>(const Pass&, const MedianFilter&);
extern template Kernel prepare<stages::Ops>(const Pass&, const Scan&);

Kernel kernel_for(const Pass& pass, const Pointwise& pattern) {
  const auto reduce = [&]<class Fit>(Fit, const Pass& own) {
    return prepare_reduce<Fit>(own, pattern);
  };
  const auto map = [&]<class Fit>(Fit, const Pass& own) { return prepare_map<Fit>(own, pattern); };
  const auto kernel = pass.output.measure ? first_fit<Kernel>(fused::Reductions{}, pass, reduce)
                                          : first_fit<Kernel>(fused::Maps{}, pass, map);
  return kernel ? *kernel : general_kernel(pass, pattern);
}

Kernel kernel_for(const Pass& pass, const Stencil& pattern) {
  const auto make = [&]<class Fit>(Fit, const Pass& own) {
    return prepare_stencil<Fit, 4>(own, pattern);
  };
  const auto kernel = fused::is_narrow(pattern)
                          ? first_fit<Kernel>(fused::NarrowStencils{}, pass, make)
                          : std::nullopt;
  return kernel ? *kernel : general_kernel(pass, pattern);
}

template <class Chains, class Pattern>
Kernel fused_or_general(Chains chains, const Pass& pass, const Pattern& pattern) {
  const auto kernel = first_fit<Kernel>(
      chains, pass, [&]<class Fit>(Fit, const Pass& own) { return prepare<Fit>(own, pattern); });
  return kernel ? *kernel : general_kernel(pass, pattern);
}

Kernel kernel_for(const Pass& pass, const MedianFilter& pattern) {
  return fused_or_general(fused::Medians{}, pass, pattern);
}

Kernel kernel_for(const Pass& pass, const Scan& pattern) {
  return fused_or_general(fused::Scans{}, pass, pattern);
}

}  // namespace tomoprep::cuda
