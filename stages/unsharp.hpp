#pragma once

#include "stages/shared/filtering.hpp"

namespace tomoprep::stages {

struct Unsharp {
  static StageInfo info() {
    return {.type = "unsharp",
            .summary = "Sharpens with an unsharp mask",
            .details = "x + amount (x - gaussian(x, sigma)), with a reflected border.",
            .parameters = {sigma_parameter(),
                           {.name = "amount", .required = true, .help = "How much detail to add"}}};
  }

  /// Turns the blurred frame into original + amount (original - blurred).
  struct Sharpen {
    PassImage original;
    float amount = 0;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const auto x = run.read(original);
      for (int i = 0; i < run.size(); ++i) run[i] = mad(amount, x[i] - run[i], x[i]);
    }

    bool operator==(const Sharpen&) const = default;
  };
  using Ops = TypeList<Sharpen>;

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const KeptImage original = builder.keep();
    const auto [x, y] = arguments.pair("sigma");
    convolve(builder, state.size, {gaussian_taps(x), gaussian_taps(y)}, Border::reflect);
    builder.point(Sharpen{original, arguments.real("amount")});
  }
};

}  // namespace tomoprep::stages
