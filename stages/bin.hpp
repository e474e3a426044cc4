#pragma once

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Bin {
  static StageInfo info() {
    return {.type = "bin",
            .summary = "Averages squares of pixels",
            .details =
                "A remainder at the right and at the bottom is dropped. The geometry and the "
                "calibration maps follow the frame, and a bin is bad if any of its pixels is.",
            .parameters = {{.name = "factor",
                            .form = Form::integer,
                            .unit = "pixels",
                            .range = {1, kMaxSide},
                            .required = true,
                            .help = "A square's side"}}};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const int factor = arguments.integer("factor");
    const Size size{state.size.width / factor, state.size.height / factor};
    if (size.pixels() == 0) {
      throw UsageError(arguments.key("factor"), ": ", factor, " leaves nothing of frames of ",
                       state.size);
    }
    if (factor > 1) state.reshape({.size = size, .step_x = factor, .step_y = factor}, builder);
  }
};

}  // namespace tomoprep::stages
