#pragma once

#include "stages/bad_pixels.hpp"
#include "stages/cosine_weight.hpp"
#include "stages/field.hpp"
#include "stages/flat_field.hpp"
#include "stages/gaussian.hpp"
#include "stages/lag.hpp"
#include "stages/log.hpp"
#include "stages/normalize.hpp"
#include "stages/ramp.hpp"
#include "stages/recurrence.hpp"
#include "stages/separable.hpp"

namespace tomoprep::stages {

/// Every stage, in the order in which help lists them: roughly that of use.
using All = TypeList<FlatField, BadPixels, Field, Lag, Normalize, Gaussian, Separable, Recurrence,
                     Log, CosineWeight, Ramp>;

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
