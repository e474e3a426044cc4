#pragma once

#include <cmath>

#include "data/defects.hpp"
#include "stages/stage.hpp"

namespace tomoprep::stages {

struct FlatField {
  static StageInfo info() {
    return {.type = "flat_field",
            .summary = "Turns counts into transmission",
            .details =
                "T = (I - D) / (F - D), with D and F the per-pixel means of the dark and the flat "
                "frames. No dark means D = 0. A pixel where F - D is not a positive finite number "
                "is dead, and gets T = 1.",
            .needs_linear_input = "offset and gain act on counts",
            .result = Domain::transmission};
  }

  struct Divide {
    Map dark;
    Map gain;  ///< 1 / (F - D), or 0 where the pixel is dead.

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      const auto offsets = run.read(dark);
      const auto gains = run.read(gain);
      for (int i = 0; i < run.size(); ++i) {
        run[i] = mad(run[i] - offsets[i], gains[i], gains[i] == 0 ? 1.0F : 0.0F);
      }
    }
  };
  using Ops = TypeList<Divide>;

  static void plan(const Arguments& /*arguments*/, Scene& scene, Builder& builder) {
    Calibration& calibration = scene.calibration;
    if (calibration.flat.empty()) {
      throw UsageError(
          "flat_field needs a flat: give --flat FILE, --flat FOLDER or --flat NUMBER (or "
          "calibration.flat), or choose stages without it, such as --preset none");
    }
    Frame dark = calibration.dark.empty() ? Frame(scene.size) : calibration.dark;
    Frame gain(scene.size);
    Mask dead(scene.size);
    scene.beam = Frame(scene.size);
    for (std::size_t i = 0; i < gain.pixels.size(); ++i) {
      const float beam = calibration.flat.pixels[i] - dark.pixels[i];
      const bool alive = std::isfinite(beam) && beam > 0;
      scene.beam.pixels[i] = std::isfinite(beam) ? beam : 0;
      dead.pixels[i] = alive ? 0 : 1;
      gain.pixels[i] = alive ? at_most(1 / beam, kLargestFloat) : 0;
      dark.pixels[i] = alive ? dark.pixels[i] : 0;
    }
    scene.defects.dead = count_marked(dead);
    calibration.bad_pixels = either(std::move(dead), calibration.bad_pixels);
    builder.point(Divide{builder.map(dark), builder.map(gain)});
  }
};

}  // namespace tomoprep::stages
