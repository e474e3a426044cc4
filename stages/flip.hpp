#pragma once

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Flip {
  static StageInfo info() {
    Parameter axis = axis_parameter({}, "x reverses each row, and y each column");
    axis.required = true;
    return {.type = "flip",
            .summary = "Mirrors the frame",
            .details =
                "The geometry and the calibration maps follow the frame: flipping the sweep axis "
                "negates the angles.",
            .parameters = {axis}};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const Size size = state.size;
    state.reshape(arguments.choice<Axis>("axis") == Axis::x
                      ? Remap{.size = size, .x0 = size.width - 1, .step_x = -1}
                      : Remap{.size = size, .y0 = size.height - 1, .step_y = -1},
                  builder);
  }
};

}  // namespace tomoprep::stages
