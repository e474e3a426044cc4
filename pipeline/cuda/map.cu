// Compiles kernels for the stages' operations.

#include "kernels/cuda/map.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {

/// `line-integrals` on a detector's usual counts, with and without bad pixels; and the same up to
/// `lag`.
template <>
struct CommonChains<stages::Ops, Pointwise>
    : TypeList<Compiled<std::uint16_t, stages::FlatField::Divide, stages::Log::Take>,
               Compiled<std::uint16_t, stages::FlatField::Divide, stages::BadPixels::Patch,
                        stages::Log::Take>,
               Compiled<std::uint16_t, stages::FlatField::Divide, stages::BadPixels::Patch,
                        stages::Lag::Deconvolve>> {};

template Kernel prepare<stages::Ops>(const Pass&, const Pointwise&);

}  // namespace tomoprep::cuda
