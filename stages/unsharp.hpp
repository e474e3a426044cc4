#pragma once

#include "stages/filtering.hpp"

namespace tomoprep::stages {

struct Unsharp {
  static StageInfo info() {
    return {.type = "unsharp",
            .summary = "Sharpens with an unsharp mask",
            .details = "x + amount (x - gaussian(x, sigma)), with a reflected border.",
            .parameters = {sigma_parameter(),
                           {.name = "amount", .required = true, .help = "How much detail to add"}}};
  }

  /// Runs on the blurred frame.
  struct Sharpen {
    Image original;
    float amount = 0;

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      const auto x = run.read(original);
      for (int i = 0; i < run.size(); ++i) run[i] = mad(amount, x[i] - run[i], x[i]);
    }
  };
  using Ops = TypeList<Sharpen>;

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    const Image original = builder.keep();
    const auto [x, y] = arguments.pair("sigma");
    convolve(builder, scene.size, {gaussian_taps(x), gaussian_taps(y)}, Border::reflect);
    builder.point(Sharpen{original, arguments.real("amount")});
  }
};

}  // namespace tomoprep::stages
