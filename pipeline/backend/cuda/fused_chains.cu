// Instantiates the kernels that are bound by memory, for their fused chains. A build with
// TOMOPREP_WERROR fails if any of them spills registers.

#include "kernels/cuda/map.cuh"
#include "kernels/cuda/median_filter.cuh"
#include "kernels/cuda/scan.cuh"
#include "pipeline/backend/cuda/kernels.hpp"
#include "pipeline/plan/fused_chains.hpp"

namespace tomoprep::cuda {

extern template Kernel prepare<stages::Ops>(const Pass&, const Pointwise&);
extern template Kernel prepare<stages::Ops>(const Pass&, const Stencil&);
extern template Kernel prepare<stages::Ops>(const Pass&, const MedianFilter&);
extern template Kernel prepare<stages::Ops>(const Pass&, const Scan&);

namespace {

template <class Pattern>
Kernel fused_or_general(const Pass& pass, const Pattern& pattern) {
  const auto make = [&]<class List, class Fit>(List, Fit, const Pass& own) {
    if constexpr (std::is_same_v<Pattern, Stencil>) {
      return prepare_stencil<Fit, fused::kNarrow>(own, pattern);
    } else if constexpr (!std::is_same_v<Pattern, Pointwise>) {
      return prepare<Fit>(own, pattern);
    } else if constexpr (std::is_same_v<List, fused::Reductions>) {
      return prepare_reduce<Fit>(own, pattern);
    } else {
      return prepare_map<Fit>(own, pattern);
    }
  };
  const auto kernel = fused::first_fit<Kernel>(pass, pattern, make);
  return kernel ? *kernel : general_kernel(pass, pattern);
}

}  // namespace

Kernel kernel_for(const Pass& pass, const Pointwise& pattern) {
  return fused_or_general(pass, pattern);
}
Kernel kernel_for(const Pass& pass, const Stencil& pattern) {
  return fused_or_general(pass, pattern);
}
Kernel kernel_for(const Pass& pass, const MedianFilter& pattern) {
  return fused_or_general(pass, pattern);
}
Kernel kernel_for(const Pass& pass, const Scan& pattern) { return fused_or_general(pass, pattern); }

}  // namespace tomoprep::cuda
