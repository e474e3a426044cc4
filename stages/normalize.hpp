#pragma once

#include <cstdint>

#include "stages/shared/air.hpp"

namespace tomoprep::stages {

struct Normalize {
  enum class Method : std::uint8_t { mean, zscore, minmax, exposure, air };

  static StageInfo info() {
    return {
        .type = "normalize",
        .summary = "Scales each frame by its own statistics",
        .details =
            "mean: x / mean. zscore: (x - mean) / standard deviation, of the population. minmax: "
            "(x - min) / (max - min). exposure: x * reference_mas / this view's mAs. air: x / the "
            "level of the unattenuated beam, which a view with no air takes from the others. A "
            "frame whose divisor is not positive passes unchanged, with a warning.",
        .parameters = {{.name = "method",
                        .form = Form::choice,
                        .choices = {"mean", "zscore", "minmax", "exposure", "air"},
                        .fallback = "mean",
                        .help = "The formula"},
                       {.name = "roi",
                        .form = Form::rectangle,
                        .unit = "pixels",
                        .help = "Where the statistics are taken. Default: the whole frame"},
                       {.name = "mas",
                        .form = Form::per_view,
                        .unit = "mAs",
                        .range = kPositive,
                        .help = "Each view's exposure"},
                       {.name = "reference_mas",
                        .unit = "mAs",
                        .range = kPositive,
                        .help = "The exposure to scale to. Default: the first view's"}},
        .rank = Rank::normalize,
        .needs =
            [](const Arguments& arguments) {
              const bool by_exposure = arguments.choice<Method>("method") == Method::exposure;
              return Needs{.mas = by_exposure, .exclusion_mask = !by_exposure};
            },
        .revision =
            [](const Arguments& arguments) {
              return arguments.choice<Method>("method") == Method::air ? 1 : 0;
            }};
  }

  struct Rescale {
    PerView<Statistics> statistics;
    Method method = Method::mean;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const Statistics of = *run.at(statistics);
      float offset = 0;
      float divisor = of.mean;
      if (method != Method::mean) {
        offset = method == Method::zscore ? of.mean : of.min;
        divisor = method == Method::zscore ? of.deviation : of.max - of.min;
      }
      if (divisor > 0 && is_finite(divisor)) {
        const float scale = 1 / divisor;
        for (int i = 0; i < run.size(); ++i) run[i] = (run[i] - offset) * scale;
      } else {
        run.count_if(Counter::not_normalized, [&](int i) { return run.x + i == 0 && run.y == 0; });
      }
    }

    bool operator==(const Rescale&) const = default;
  };

  struct ScaleByExposure {
    float reference_mas = 0;  ///< The mAs to scale to. 0 for the first view's.

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const View& view = run.view();
      const float factor = (reference_mas > 0 ? reference_mas : view.first_mas) / view.mas;
      for (int i = 0; i < run.size(); ++i) run[i] *= factor;
    }

    bool operator==(const ScaleByExposure&) const = default;
  };
  using Ops = TypeList<Rescale, ScaleByExposure>;

  static ScaleByExposure by_exposure(const Arguments& arguments, Builder& builder) {
    builder.require([key = arguments.key("mas")](const SweepInfo& sweep) {
      if (sweep.mas.empty())
        throw UsageError(key, " is required, as the input does not give each view's mAs");
    });
    return {arguments.has("reference_mas") ? arguments.real("reference_mas") : 0};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const Rect region =
        arguments.has("roi") ? arguments.rectangle("roi", state.size) : whole(state.size);
    const auto method = arguments.choice<Method>("method");
    if (method != Method::exposure && (arguments.has("mas") || arguments.has("reference_mas")))
      throw UsageError(arguments.key("method"), " must be \"exposure\" for mAs to have a use");
    if (method == Method::exposure) {
      builder.point(by_exposure(arguments, builder));
    } else if (method == Method::air) {
      builder.point(DivideByAir{find_air(region, state, builder)});
    } else {
      builder.point(Rescale{builder.measure(region, state.excluded), method});
    }
    state.follows_mas = false;
    state.is_rescaled = true;
  }
};

}  // namespace tomoprep::stages
