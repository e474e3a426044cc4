#pragma once

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Transpose {
  static StageInfo info() {
    return {.type = "transpose",
            .summary = "Swaps rows and columns",
            .details = "The geometry and the calibration maps follow the frame."};
  }

  static void plan(const Arguments& /*arguments*/, FrameState& state, Builder& builder) {
    state.reshape({.size = {state.size.height, state.size.width}, .transposes = true}, builder);
  }
};

}  // namespace tomoprep::stages
