#pragma once

#include "kernels/cuda/recursive_columns.cuh"
#include "kernels/cuda/recursive_rows.cuh"

namespace tomoprep::cuda {

template <class Ops>
Kernel prepare(const Pass& pass, const RecursiveFilter& pattern) {
  return pattern.axis == Axis::x ? prepare_recursive_rows<Ops>(pass, pattern)
                                 : prepare_recursive_columns<Ops>(pass, pattern);
}

}  // namespace tomoprep::cuda
