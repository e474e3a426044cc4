// Fused chains: the passes that most stage lists produce, with their operations fixed at compile
// time. A build with TOMOPREP_WERROR fails if any of them spills registers.

#include "kernels/cuda/map.cuh"
#include "kernels/cuda/median_filter.cuh"
#include "kernels/cuda/recursive.cuh"
#include "kernels/cuda/scan.cuh"
#include "stages/all.hpp"

namespace tomoprep::cuda {
namespace {

using OffsetAndGain = stages::FlatField::OffsetAndGain;
using Patch = stages::BadPixels::Patch;
using Rescale = stages::Normalize::Rescale;
using FastLog = stages::Log::FastLog;
using CosineWeights = stages::CosineWeight::CosineWeights;

/// A prologue on uint16 input, a detector's usual counts.
template <class... Steps>
using OfCounts = Compiled<std::uint16_t, InOrder<Steps...>>;

/// A filter on floats, with an optional normalisation before it and an optional logarithm and
/// cosine weights after it.
using AroundFilter =
    Compiled<float, InOrder<Maybe<Rescale>>, InOrder<Maybe<FastLog>, Maybe<CosineWeights>>>;

/// Returns `make(chains, pass)` for the first of `Chains` that fits the pass, or nothing.
template <class... Chains, class Make>
std::optional<Kernel> first_fit(const Pass& pass, Make make) {
  std::optional<Kernel> kernel;
  const auto attempt = [&]<class Fit>(Fit chains) {
    if (const std::optional<Pass> arranged = Fit::template fit<stages::Ops>(pass)) {
      kernel = make(chains, *arranged);
    }
    return kernel.has_value();
  };
  static_cast<void>((attempt(Chains{}) || ...));
  return kernel;
}

template <class AccessPattern>
std::optional<Kernel> fused_chain(const Pass& /*pass*/, const AccessPattern& /*pattern*/) {
  return std::nullopt;
}

std::optional<Kernel> fused_chain(const Pass& pass, const Pointwise& pattern) {
  if (pass.output.measure) {
    return first_fit<Compiled<float>>(
        pass, [&]<class Fit>(Fit, const Pass& own) { return prepare_reduce<Fit>(own, pattern); });
  }
  return first_fit<OfCounts<OffsetAndGain, FastLog>, OfCounts<OffsetAndGain, Maybe<Patch>, FastLog>,
                   OfCounts<OffsetAndGain, Maybe<Patch>, stages::Lag::Deconvolve>,
                   Compiled<float, InOrder<Maybe<Rescale>>>>(
      pass, [&]<class Fit>(Fit, const Pass& own) { return prepare_map<Fit>(own, pattern); });
}

std::optional<Kernel> fused_chain(const Pass& pass, const Stencil& pattern) {
  if (std::ranges::max(pattern.radius) > 4) return std::nullopt;
  return first_fit<AroundFilter>(
      pass, [&]<class Fit>(Fit, const Pass& own) { return prepare_stencil<Fit, 4>(own, pattern); });
}

std::optional<Kernel> fused_chain(const Pass& pass, const MedianFilter& pattern) {
  if (pattern.radius > 1) return std::nullopt;
  return first_fit<Compiled<float>, OfCounts<OffsetAndGain, Maybe<Patch>>>(
      pass, [&]<class Fit>(Fit, const Pass& own) { return prepare_median<Fit, 1>(own, pattern); });
}

std::optional<Kernel> fused_chain(const Pass& pass, const Scan& pattern) {
  return first_fit<Compiled<float>>(
      pass, [&]<class Fit>(Fit, const Pass& own) { return prepare<Fit>(own, pattern); });
}

/// Tries the ramp's prologues: the preset `fbp` on uint16 counts; and, on any sample type, any
/// subset of its steps after the offset and gain.
template <Axis kAxis, class Make>
std::optional<Kernel> before_ramp(const Pass& pass, Make make) {
  using Air = Maybe<stages::DivideByAir>;
  using Field = Maybe<stages::Field::Replace<kAxis>>;
  return first_fit<
      OfCounts<OffsetAndGain, Air, Maybe<Patch>, Field, FastLog, Maybe<CosineWeights>>,
      Compiled<AnySample, InOrder<Air, Maybe<Patch>, Field, Maybe<FastLog>, Maybe<CosineWeights>>>>(
      pass, make);
}

std::optional<Kernel> fused_chain(const Pass& pass, const RecursiveFilter& pattern) {
  if (pattern.axis == Axis::x) {
    return before_ramp<Axis::x>(pass, [&]<class Fit>(Fit, const Pass& own) {
      return prepare_recursive_rows<Fit>(own, pattern);
    });
  }
  return before_ramp<Axis::y>(pass, [&]<class Fit>(Fit, const Pass& own) {
    return prepare_recursive_columns<Fit>(own, pattern);
  });
}

}  // namespace

std::optional<Kernel> prepare_fused_chain(const Pass& pass) {
  return std::visit([&](const auto& pattern) { return fused_chain(pass, pattern); }, pass.pattern);
}

}  // namespace tomoprep::cuda
