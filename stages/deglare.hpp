#pragma once

#include <cmath>
#include <numbers>

#include "kernels/spectrum.hpp"
#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Deglare {
  static StageInfo info() {
    return {.type = "deglare",
            .summary = "Deconvolves the detector's veiling glare",
            .details =
                "The glare is (1 - a) delta + a g, where g is proportional to (1 + r^2 / "
                "b^2)^(-3/2) and has unit integral. Each frequency f is divided by its transform, "
                "(1 - a) + a exp(-2 pi b |f|). Edge values continue beyond the frame for at least "
                "half its size, so a uniform frame stays as it is. Needs the pitch.",
            .parameters = {{.name = "fraction",
                            .range = {0, 0.99},
                            .required = true,
                            .help = "a: the share of the signal that is spread"},
                           {.name = "range_mm",
                            .unit = "mm",
                            .range = kPositive,
                            .required = true,
                            .help = "b: how far it is spread"}},
            .needs_linear_input = "glare adds to the signal, not to its logarithm",
            .rank = Rank::deglare};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const double a = arguments.real("fraction");
    PlaneFilter filter;
    filter.period = {fast_length(2 * state.size.width), fast_length(2 * state.size.height)};
    const auto per_bin = [&](Axis axis) {
      return 2 * std::numbers::pi * arguments.real("range_mm") /
             (filter.period.along(axis) * state.geometry.pitch(axis, "deglare"));
    };
    const std::array step = {per_bin(Axis::x), per_bin(Axis::y)};
    const auto area = static_cast<double>(filter.period.pixels());
    std::vector<float> response;
    for (int ky = 0; ky <= filter.period.height / 2; ++ky) {
      for (int kx = 0; kx < filter.bins(); ++kx) {
        const double exponent = std::sqrt(std::pow(kx * step[0], 2) + std::pow(ky * step[1], 2));
        // Nearly all frequencies have an exponent over 30, where exp() is negligible and skipped.
        const double spread = exponent < 30 ? std::exp(-exponent) : 0;
        response.push_back(static_cast<float>(1 / ((1 - a + (a * spread)) * area)));
      }
    }
    filter.response = builder.table(response);
    builder.filter(filter);
  }
};

}  // namespace tomoprep::stages
