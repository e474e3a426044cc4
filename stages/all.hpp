#pragma once

#include "stages/bad_pixels.hpp"
#include "stages/bin.hpp"
#include "stages/cosine_weight.hpp"
#include "stages/crop.hpp"
#include "stages/custom.hpp"
#include "stages/deglare.hpp"
#include "stages/denoise.hpp"
#include "stages/despeckle.hpp"
#include "stages/field.hpp"
#include "stages/flat_field.hpp"
#include "stages/flip.hpp"
#include "stages/gaussian.hpp"
#include "stages/lag.hpp"
#include "stages/linearize.hpp"
#include "stages/log.hpp"
#include "stages/normalize.hpp"
#include "stages/parker.hpp"
#include "stages/polynomial.hpp"
#include "stages/ramp.hpp"
#include "stages/recurrence.hpp"
#include "stages/scatter.hpp"
#include "stages/separable.hpp"
#include "stages/transpose.hpp"
#include "stages/unsharp.hpp"

namespace tomoprep::stages {

/// Every stage, in the order in which help lists them: roughly that of use.
using All = TypeList<Linearize, FlatField, BadPixels, Despeckle, Denoise, Lag, Deglare, Field,
                     Normalize, Scatter, Gaussian, Separable, Recurrence, Log, Polynomial, Unsharp,
                     CosineWeight, Parker, Ramp, Crop, Bin, Flip, Transpose, Custom>;

template <class Stage>
constexpr auto ops_of() {
  if constexpr (requires { typename Stage::Ops; }) {
    return typename Stage::Ops{};
  } else {
    return TypeList<>{};
  }
}

template <class... Stages>
constexpr auto ops_of_all(TypeList<Stages...> /*stages*/) {
  return (ops_of<Stages>() + ...);
}

/// The pointwise operations of all stages, which the kernels are compiled for.
struct Ops : decltype(ops_of_all(All{})){};

}  // namespace tomoprep::stages
