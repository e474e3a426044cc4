// Instantiates the recursive filter's kernels.

#include "kernels/cuda/recursive_columns.cuh"
#include "kernels/cuda/recursive_rows.cuh"
#include "pipeline/backend/cuda/kernels.hpp"
#include "pipeline/plan/fused_chains.hpp"

namespace tomoprep::cuda {

Kernel kernel_for(const Pass& pass, const RecursiveFilter& pattern) {
  const auto rows = [&]<class Fit>(Fit, const Pass& own) {
    return prepare_recursive_rows<Fit>(own, pattern);
  };
  const auto columns = [&]<class Fit>(Fit, const Pass& own) {
    return prepare_recursive_columns<Fit>(own, pattern);
  };
  return (pattern.axis == Axis::x
              ? fused::first_fit<Kernel>(fused::Ramps<Axis::x>{}, pass, rows)
              : fused::first_fit<Kernel>(fused::Ramps<Axis::y>{}, pass, columns))
      .value();
}

}  // namespace tomoprep::cuda
