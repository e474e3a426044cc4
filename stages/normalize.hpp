#pragma once

#include <cstdint>

#include "stages/stage.hpp"

namespace tomoprep::stages {

struct Normalize {
  enum class Method : std::uint8_t { mean, zscore, minmax };

  static StageInfo info() {
    return {.type = "normalize",
            .summary = "Scales each frame by its own statistics",
            .details =
                "mean: x / mean. zscore: (x - mean) / standard deviation, of the population. "
                "minmax: (x - min) / (max - min). A frame whose divisor is not positive passes "
                "unchanged, with a warning.",
            .parameters = {{.name = "method",
                            .form = Form::choice,
                            .choices = {"mean", "zscore", "minmax"},
                            .fallback = "mean",
                            .help = "The formula"},
                           {.name = "roi",
                            .form = Form::rectangle,
                            .unit = "pixels",
                            .help = "Where the statistics are taken. Default: the whole frame"}},
            .takes_statistics = true};
  }

  struct Rescale {
    PerView<Statistics> statistics;
    Method method = Method::mean;

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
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
  };
  using Ops = TypeList<Rescale>;

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    const Rect region =
        arguments.has("roi") ? arguments.rectangle("roi", scene.size) : whole(scene.size);
    builder.point(
        Rescale{builder.measure(region, scene.excluded), arguments.choice<Method>("method")});
  }
};

}  // namespace tomoprep::stages
