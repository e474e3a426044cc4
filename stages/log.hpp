#pragma once

#include "stages/stage.hpp"

namespace tomoprep::stages {

struct Log {
  static StageInfo info() {
    return {.type = "log",
            .summary = "Turns transmission into line integrals",
            .details = "p = -ln max(T, floor). Pixels under the floor are counted as clamped.",
            .parameters = {{.name = "floor",
                            .range = {.low = 1.2e-38},  // A normal float.
                            .fallback = 1e-5,
                            .help = "The least transmission"}},
            .needs_linear_input = "the logarithm would be taken twice",
            .result = Domain::line_integral};
  }

  template <bool kOfRounded>
  struct TakeOf {
    float floor = 0;
    Size size;

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      const auto is_under = [&](int i) { return !(run[i] >= floor); };
      if (run.count_if(Counter::clamped, is_under)) {
        const bool outer_row = run.y == 0 || run.y == size.height - 1;
        run.count_if(Counter::clamped_on_border, [&](int i) {
          return is_under(i) && (outer_row || run.x + i == 0 || run.x + i == size.width - 1);
        });
        for (int i = 0; i < run.size(); ++i) run[i] = at_least(run[i], floor);
      }
      for (int i = 0; i < run.size(); ++i) {
        run[i] = kOfRounded ? negative_log_of_rounded(run[i]) : negative_log(run[i]);
      }
    }
  };
  using Take = TakeOf<true>;
  using TakeOfExact = TakeOf<false>;
  using Ops = TypeList<Take, TakeOfExact>;

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    const float floor = arguments.real("floor");
    if (scene.is_rounded) return builder.point(Take{floor, scene.size});
    builder.point(TakeOfExact{floor, scene.size});
  }
};

}  // namespace tomoprep::stages
