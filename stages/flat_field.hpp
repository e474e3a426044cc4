#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "data/defects.hpp"
#include "stages/air.hpp"

namespace tomoprep::stages {

struct FlatField {
  static StageInfo info() {
    return {.type = "flat_field",
            .summary = "Turns counts into transmission",
            .details =
                "T = (I - D) / (F - D), with D and F the per-pixel means of the dark and the flat "
                "frames. No dark means D = 0. A pixel where F - D is not a positive finite number "
                "is dead, and gets T = 1. With --flat auto, F - D is each view's air level: the "
                "brightest substantial peak in the histogram of I - D. One level leaves the beam's "
                "fall-off in the result as a tilt.",
            .parameters = {{.name = "per_view",
                            .form = Form::boolean,
                            .fallback = false,
                            .help = "Takes flat k for view k, in place of their mean"}},
            .needs_linear_input = "offset and gain act on counts",
            .result = Domain::transmission};
  }

  /// `Gains` is a Map, or an Image where each view has its own flat.
  template <class Gains>
  struct DivideBy {
    static constexpr bool kStandsAlone = std::is_same_v<Gains, Image>;
    Map dark;
    Gains gain;  ///< 1 / (F - D), or 0 where the pixel is dead.

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      const auto offsets = run.read(dark);
      const auto gains = run.read(gain);
      for (int i = 0; i < run.size(); ++i) {
        run[i] = mad(run[i] - offsets[i], gains[i], gains[i] == 0 ? 1.0F : 0.0F);
      }
    }
  };
  using Divide = DivideBy<Map>;
  using Ops = TypeList<Divide, DivideBy<Image>, DivideByAir>;

  static Panel panel_of(Frame flat, const Frame& dark, const Mask& marked) {
    Mask dead(flat.size);
    for (std::size_t i = 0; i < flat.pixels.size(); ++i) {
      const float beam = flat.pixels[i] - dark.pixels[i];
      flat.pixels[i] = std::isfinite(beam) ? beam : 0;
      dead.pixels[i] = flat.pixels[i] > 0 ? 0 : 1;
    }
    return {std::move(flat), either(std::move(dead), marked)};
  }

  static Frame gains_of(Frame beam) {
    for (float& value : beam.pixels) value = value > 0 ? at_most(1 / value, kLargestFloat) : 0;
    return beam;
  }

  /// A dark that is not finite makes a pixel dead, and must not reach the arithmetic.
  static Map offsets_of(Frame dark, Builder& builder) {
    for (float& value : dark.pixels) value = std::isfinite(value) ? value : 0;
    return builder.map(dark);
  }

  static void divide_by_air(Scene& scene, Builder& builder) {
    double pedestal = 0;
    if (const Frame& dark = scene.calibration.dark; !dark.empty()) {
      builder.point(Divide{offsets_of(dark, builder), builder.map(Frame(scene.size, 1))});
      pedestal = std::reduce(dark.pixels.begin(), dark.pixels.end(), 0.0) /
                 static_cast<double>(dark.pixels.size());
    }
    // A peak is a few per cent wide, so one this close is clipped.
    const auto saturated = static_cast<float>(0.98 * (scene.saturation - pedestal));
    builder.point(DivideByAir{find_air(whole(scene.size), scene, builder), saturated, true});
  }

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    const Calibration& calibration = scene.calibration;
    const bool per_view = arguments.flag("per_view");
    if (per_view && !calibration.flat_of_view) {
      throw UsageError(arguments.key("per_view"),
                       " needs a stack of flats: give --flat FILE or --flat FOLDER");
    }
    if (calibration.flat_is_air) return divide_by_air(scene, builder);
    if (!per_view && calibration.flat.empty()) {
      throw UsageError(
          "flat_field needs a flat: give --flat FILE, --flat FOLDER, --flat NUMBER or --flat auto "
          "(or calibration.flat), or choose stages without it, such as --preset none");
    }
    const auto maps = std::make_shared<Calibration>(calibration);
    if (maps->dark.empty()) maps->dark = Frame(scene.size);
    const auto panel = remembered([maps, per_view](int view) {
      return panel_of(per_view ? maps->flat_of_view(view) : maps->flat, maps->dark,
                      maps->bad_pixels);
    });
    scene.beam = panel;
    scene.beam_varies = per_view;
    for (int view = 0; view < (per_view ? scene.views : 1); ++view) {
      const auto dead =
          std::ranges::count_if(panel(view).beam.pixels, [](float beam) { return beam <= 0; });
      scene.defects.dead = std::max<std::size_t>(scene.defects.dead, dead);
    }
    const Map offsets = offsets_of(maps->dark, builder);
    if (!per_view) return builder.point(Divide{offsets, builder.map(gains_of(panel(0).beam))});
    builder.point(DivideBy<Image>{
        offsets, builder.image([panel](int view) { return gains_of(panel(view).beam); })});
  }
};

}  // namespace tomoprep::stages
