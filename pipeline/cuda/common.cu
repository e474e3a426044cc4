// The hot kernels: passes that most lists come to, with their operations compiled in. A checked
// build fails if any of them spills registers.

#include "kernels/cuda/map.cuh"
#include "kernels/cuda/outliers.cuh"
#include "kernels/cuda/recursive.cuh"
#include "kernels/cuda/scan.cuh"
#include "pipeline/cuda/common.hpp"
#include "stages/all.hpp"

namespace tomoprep::cuda {
namespace {

using Divide = stages::FlatField::Divide;
using Patch = stages::BadPixels::Patch;
using Rescale = stages::Normalize::Rescale;
using Take = stages::Log::Take;
using Weigh = stages::CosineWeight::Weigh;

/// On a detector's usual counts.
template <class... Steps>
using OfCounts = Compiled<std::uint16_t, InOrder<Steps...>>;

/// Alone, or between a normalisation and the logarithm.
using AroundFilter = Compiled<float, InOrder<Maybe<Rescale>>, InOrder<Maybe<Take>, Maybe<Weigh>>>;

/// `make(chains, pass)` with the first of the chains that fits the pass.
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

template <class Core>
std::optional<Kernel> common(const Pass& /*pass*/, const Core& /*core*/) {
  return std::nullopt;
}

std::optional<Kernel> common(const Pass& pass, const Pointwise& core) {
  if (pass.output.measure) {
    return first_fit<Compiled<float>>(
        pass, [&]<class Fit>(Fit, const Pass& own) { return prepare_reduce<Fit>(own, core); });
  }
  return first_fit<OfCounts<Divide, Take>, OfCounts<Divide, Maybe<Patch>, Take>,
                   OfCounts<Divide, Maybe<Patch>, stages::Lag::Deconvolve>,
                   Compiled<float, InOrder<Maybe<Rescale>>>>(
      pass, [&]<class Fit>(Fit, const Pass& own) { return prepare_map<Fit>(own, core); });
}

std::optional<Kernel> common(const Pass& pass, const Stencil& core) {
  if (std::ranges::max(core.radius) > 4) return std::nullopt;
  return first_fit<AroundFilter>(
      pass, [&]<class Fit>(Fit, const Pass& own) { return prepare_stencil<Fit, 4>(own, core); });
}

std::optional<Kernel> common(const Pass& pass, const Outliers& core) {
  if (core.radius > 1) return std::nullopt;
  return first_fit<Compiled<float>, OfCounts<Divide, Maybe<Patch>>>(
      pass, [&]<class Fit>(Fit, const Pass& own) { return prepare_outliers<Fit, 1>(own, core); });
}

std::optional<Kernel> common(const Pass& pass, const Scan& core) {
  return first_fit<Compiled<float>>(
      pass, [&]<class Fit>(Fit, const Pass& own) { return prepare<Fit>(own, core); });
}

/// `fbp` on counts; and any part of it that comes after the maps, or has none.
template <Axis kAxis, class Make>
std::optional<Kernel> before_ramp(const Pass& pass, Make make) {
  using Air = Maybe<stages::DivideByAir>;
  using Field = Maybe<stages::Field::Replace<kAxis>>;
  return first_fit<
      OfCounts<Divide, Air, Maybe<Patch>, Field, Take, Maybe<Weigh>>,
      Compiled<AnySample, InOrder<Air, Maybe<Patch>, Field, Maybe<Take>, Maybe<Weigh>>>>(pass,
                                                                                         make);
}

std::optional<Kernel> common(const Pass& pass, const RecursiveFilter& core) {
  if (core.axis == Axis::x) {
    return before_ramp<Axis::x>(pass, [&]<class Fit>(Fit, const Pass& own) {
      return prepare_recursive_rows<Fit>(own, core);
    });
  }
  return before_ramp<Axis::y>(pass, [&]<class Fit>(Fit, const Pass& own) {
    return prepare_recursive_columns<Fit>(own, core);
  });
}

}  // namespace

std::optional<Kernel> prepare_common(const Pass& pass) {
  return std::visit([&](const auto& core) { return common(pass, core); }, pass.core);
}

}  // namespace tomoprep::cuda
