#pragma once

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Crop {
  static StageInfo info() {
    return {.type = "crop",
            .summary = "Keeps a rectangle of the frame",
            .details = "The geometry and the calibration maps follow the frame.",
            .parameters = {{.name = "roi",
                            .form = Form::rectangle,
                            .unit = "pixels",
                            .required = true,
                            .help = "What to keep"}}};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const Rect roi = arguments.rectangle("roi", state.size);
    state.reshape({.size = roi.size(), .x0 = roi.x, .y0 = roi.y}, builder);
  }
};

}  // namespace tomoprep::stages
