#pragma once

// The fused chains that the GPU's kernels are compiled for, and the choice among them. The choice
// needs no GPU, so `plan` can show it and tests can hold it.

#include <algorithm>
#include <optional>

#include "kernels/fused_chain.hpp"
#include "stages/all.hpp"

namespace tomoprep::fused {

using OffsetAndGain = stages::FlatField::OffsetAndGain;
using Air = Maybe<stages::DivideByAir>;
using Patch = Maybe<stages::BadPixels::Patch>;
template <Axis kAxis>
using Field = Maybe<stages::Field::Replace<kAxis>>;
using Rescale = Maybe<stages::Normalize::Rescale>;
using FastLog = stages::Log::FastLog;
using Cosine = Maybe<stages::CosineWeight::CosineWeights>;
using Rest = Others<stages::Ops>;

/// A prologue on uint16 input, a detector's usual counts.
template <class... Steps>
using OfCounts = Compiled<std::uint16_t, InOrder<OffsetAndGain, Steps...>>;

// Each list is tried in order. A pass that fits none gets the general kernel.

using Reductions = TypeList<Compiled<float>>;
using Maps =
    TypeList<OfCounts<FastLog>, OfCounts<Patch, FastLog>, OfCounts<Patch, stages::Lag::Deconvolve>,
             Compiled<float, InOrder<Rescale>>, Compiled<float, InOrder<stages::Lag::Deconvolve>>>;
using NarrowStencils = TypeList<Compiled<float, InOrder<Rescale>, InOrder<Maybe<FastLog>, Cosine>>>;
using Medians = TypeList<Compiled<float>, OfCounts<Patch>>;
using Scans = TypeList<Compiled<float>>;

/// The steps in the manual's order, with any others before or after the logarithm. The last chain
/// of Ramps fits every pass.
template <Axis kAxis, class First>
using BeforeRamp =
    InOrder<First, Air, Patch, Field<kAxis>, Maybe<FastLog>, Rest, Maybe<FastLog>,
            Maybe<stages::Polynomial::Evaluate>, Cosine, Maybe<stages::Parker::RedundancyWeights>>;
template <Axis kAxis>
using Ramps = TypeList<Compiled<std::uint16_t, BeforeRamp<kAxis, OffsetAndGain>>,

                       Compiled<AnySample, BeforeRamp<kAxis, Maybe<OffsetAndGain>>, InOrder<Rest>>>;

/// The one chain of line stencils, line filters and cell means. It fits every pass.
using Usual =
    Compiled<AnySample, InOrder<Maybe<OffsetAndGain>, Patch, Rest, Maybe<FastLog>, Cosine>,
             InOrder<Rest, Maybe<FastLog>, Cosine>, true>;

/// Returns `make(chain, arranged pass)` for the first of `Chains` that fits the pass, or nothing.
template <class Result, class... Chains, class Make>
std::optional<Result> first_fit(TypeList<Chains...> /*chains*/, const Pass& pass, Make make) {
  std::optional<Result> result;
  [[maybe_unused]] const auto attempt = [&]<class Fit>(Fit chain) {
    if (const std::optional<Pass> arranged = Fit::template fit<stages::Ops>(pass))
      result = make(chain, *arranged);
    return result.has_value();
  };
  static_cast<void>((attempt(Chains{}) || ...));
  return result;
}

inline bool is_narrow(const Stencil& stencil) { return std::ranges::max(stencil.radius) <= 4; }

}  // namespace tomoprep::fused
