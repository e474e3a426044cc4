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
using Exposure = Maybe<stages::Normalize::ScaleByExposure>;
using Hardening = Maybe<stages::Polynomial::Evaluate>;
using Parker = Maybe<stages::Parker::RedundancyWeights>;
using Rest = Others<stages::Ops>;

/// A prologue on uint16 input, a detector's usual counts.
template <class... Steps>
using OfCounts = Compiled<std::uint16_t, InOrder<OffsetAndGain, Steps...>>;

// Each list is tried in order. A pass that fits none gets the general kernel.

using Reductions = TypeList<Compiled<float>>;
using Maps =
    TypeList<OfCounts<FastLog>, OfCounts<Patch, FastLog>, OfCounts<Patch, stages::Lag::Deconvolve>,
             Compiled<float, InOrder<Rescale>>, Compiled<float, InOrder<stages::Lag::Deconvolve>>>;
inline constexpr int kNarrow = 4;  ///< The greatest radius of a narrow stencil.
using NarrowStencils = TypeList<Compiled<float, InOrder<Rescale>, InOrder<Maybe<FastLog>, Cosine>>>;
using Medians = TypeList<Compiled<float>, OfCounts<Patch>>;
using Scans = TypeList<Compiled<float>>;

/// The ramp's chain that fits every pass: the steps in the manual's order, with any others before
/// or after the logarithm.
template <Axis kAxis>
using AnyRamp = Compiled<AnySample,
                         InOrder<Maybe<OffsetAndGain>, Air, Patch, Field<kAxis>, Maybe<FastLog>,
                                 Rest, Maybe<FastLog>, Hardening, Cosine, Parker>,
                         InOrder<Rest>>;
/// The ramp is bound by its instructions, so each step costs about 1% even where it is absent, and
/// Rest 5%. Hence the preset alone, with scalings, with cells, and after an earlier pass.
template <Axis kAxis>
using Ramps =
    TypeList<OfCounts<Patch, Field<kAxis>, FastLog, Cosine>,
             OfCounts<Air, Patch, Field<kAxis>, Air, Exposure, FastLog, Hardening, Cosine, Parker>,
             OfCounts<Patch, Maybe<stages::Deglare::Correct<true>>, Field<kAxis>, Air,
                      Maybe<stages::Scatter::Subtract<true>>, FastLog, Hardening, Cosine>,
             Compiled<float, InOrder<Field<kAxis>, Maybe<FastLog>, Cosine>>, AnyRamp<kAxis>>;

/// The one chain of line stencils, line filters and cell means. It fits every pass.
using Usual =
    Compiled<AnySample, InOrder<Maybe<OffsetAndGain>, Patch, Rest, Maybe<FastLog>, Cosine>,
             InOrder<Rest, Maybe<FastLog>, Cosine>, true>;

/// Returns `use(list)` for the list of chains that serves a pass.
template <class Pattern, class Use>
auto with_chains(const Pass& pass, [[maybe_unused]] const Pattern& pattern, Use use) {
  if constexpr (std::is_same_v<Pattern, Pointwise>) {
    return pass.output.measure ? use(Reductions{}) : use(Maps{});
  } else if constexpr (std::is_same_v<Pattern, Stencil>) {
    return std::ranges::max(pattern.radius) <= kNarrow ? use(NarrowStencils{}) : use(TypeList<>{});
  } else if constexpr (std::is_same_v<Pattern, RecursiveFilter>) {
    return pattern.axis == Axis::x ? use(Ramps<Axis::x>{}) : use(Ramps<Axis::y>{});
  } else if constexpr (std::is_same_v<Pattern, MedianFilter>) {
    return use(Medians{});
  } else if constexpr (std::is_same_v<Pattern, Scan>) {
    return use(Scans{});
  } else if constexpr (std::is_same_v<Pattern, LineStencil> ||
                       std::is_same_v<Pattern, LineFilter> || std::is_same_v<Pattern, CellMeans>) {
    return use(TypeList<Usual>{});
  } else {
    return use(TypeList<>{});
  }
}

/// Returns `make(list, chain, arranged pass)` for the first chain that fits the pass, or nothing.
template <class Result, class Pattern, class Make>
std::optional<Result> first_fit(const Pass& pass, const Pattern& pattern, Make make) {
  return with_chains(
      pass, pattern, [&]<class... Chains>([[maybe_unused]] TypeList<Chains...> list) {
        std::optional<Result> result;
        [[maybe_unused]] const auto attempt = [&]<class Fit>(Fit chain) {
          if (const std::optional<Pass> arranged = Fit::template fit<stages::Ops>(pass))
            result = make(list, chain, *arranged);
          return result.has_value();
        };
        static_cast<void>((attempt(Chains{}) || ...));
        return result;
      });
}

}  // namespace tomoprep::fused
