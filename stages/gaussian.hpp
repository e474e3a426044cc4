#pragma once

#include "stages/shared/filtering.hpp"

namespace tomoprep::stages {

struct Gaussian {
  static StageInfo info() {
    return {.type = "gaussian",
            .summary = "Smooths with a Gaussian",
            .details =
                "A separable filter with sampled Gaussian taps of unit sum and r = floor(4 sigma + "
                "0.5), as in SciPy. Smoothing erases microcalcifications, so no preset has it.",
            .parameters = {sigma_parameter(), border_parameter(), iterations_parameter()}};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const auto [x, y] = arguments.pair("sigma");
    convolve(builder, state.size, {gaussian_taps(x), gaussian_taps(y)},
             arguments.choice<Border>("border"), arguments.integer("iterations"));
  }
};

}  // namespace tomoprep::stages
