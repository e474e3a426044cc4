#pragma once

#include "stages/stage.hpp"

namespace tomoprep::stages {

struct Log {
  static StageInfo info() {
    return {.type = "log",
            .summary = "Turns transmission into line integrals",
            .details = "p = -ln max(T, floor). Pixels under the floor are counted as clamped.",
            .parameters = {{.name = "floor",
                            .range = kPositive,
                            .fallback = 1e-5,
                            .help = "The least transmission"}},
            .needs_linear_input = "the logarithm would be taken twice",
            .result = Domain::line_integral};
  }

  struct Take {
    float floor = 0;
    Size size;

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      if (run.count_if(Counter::clamped, [&](int i) { return run[i] < floor; })) {
        const bool outer_row = run.y == 0 || run.y == size.height - 1;
        run.count_if(Counter::clamped_on_border, [&](int i) {
          return run[i] < floor && (outer_row || run.x + i == 0 || run.x + i == size.width - 1);
        });
      }
      for (int i = 0; i < run.size(); ++i) run[i] = negative_log(at_least(run[i], floor));
    }
  };
  using Ops = TypeList<Take>;

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    builder.point(Take{arguments.real("floor"), scene.size});
  }
};

}  // namespace tomoprep::stages
