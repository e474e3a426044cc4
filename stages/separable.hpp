#pragma once

#include "stages/shared/filtering.hpp"

namespace tomoprep::stages {

struct Separable {
  static StageInfo info() {
    const auto taps = [](std::string name, std::string help) {
      return Parameter{.name = std::move(name),
                       .form = Form::list,
                       .fallback = std::vector{1.0},
                       .help = std::move(help)};
    };
    return {.type = "separable",
            .summary = "Filters rows and columns with your own taps",
            .details =
                "out[i] = sum over k of taps[k] in[i + k - r], with 2r + 1 taps: along rows, then "
                "along columns.",
            .parameters = {taps("taps_x", "An odd number of taps along rows"),
                           taps("taps_y", "An odd number of taps along columns"),
                           border_parameter(), iterations_parameter()}};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    for (const char* name : {"taps_x", "taps_y"}) {
      if (arguments.list(name).size() % 2 == 0) {
        throw UsageError(arguments.key(name), " has ", arguments.list(name).size(),
                         " taps and so no centre; give an odd number");
      }
    }
    convolve(builder, state.size, {arguments.list("taps_x"), arguments.list("taps_y")},
             arguments.choice<Border>("border"), arguments.integer("iterations"));
  }
};

}  // namespace tomoprep::stages
