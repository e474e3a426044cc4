// Instantiates the recursive filter's kernels.

#include "kernels/cuda/recursive_columns.cuh"
#include "kernels/cuda/recursive_rows.cuh"
#include "pipeline/backend/cuda/kernels.hpp"
#include "pipeline/plan/fused_chains.hpp"

namespace tomoprep::cuda {

Kernel kernel_for(const Pass& pass, const RecursiveFilter& pattern) {
  const auto make = [&]<class List, class Fit>(List, Fit, const Pass& own) {
    if constexpr (std::is_same_v<List, fused::Ramps<Axis::x>>) {
      return prepare_recursive_rows<Fit>(own, pattern);
    } else {
      return prepare_recursive_columns<Fit>(own, pattern);
    }
  };
  return fused::first_fit<Kernel>(pass, pattern, make).value();
}

}  // namespace tomoprep::cuda
