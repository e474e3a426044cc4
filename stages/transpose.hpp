#pragma once

#include "stages/stage.hpp"

namespace tomoprep::stages {

struct Transpose {
  static StageInfo info() {
    return {.type = "transpose",
            .summary = "Swaps rows and columns",
            .details = "The geometry and the calibration maps follow the frame."};
  }

  static void plan(const Arguments& /*arguments*/, Scene& scene, Builder& builder) {
    scene.reshape({.size = {scene.size.height, scene.size.width}, .transposes = true}, builder);
  }
};

}  // namespace tomoprep::stages
