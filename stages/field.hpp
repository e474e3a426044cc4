#pragma once

#include <algorithm>
#include <cmath>

#include "data/defects.hpp"
#include "data/order_statistics.hpp"
#include "stages/stage.hpp"

namespace tomoprep::stages {

struct Field {
  static StageInfo info() {
    return {.type = "field",
            .summary = "Replaces the collimator's shadow, whose edge the ramp would spread",
            .details =
                "On each line along the sweep axis, a run of dark pixels from either end is "
                "outside, and so is a margin after it. Dark means T < threshold, or that the flat "
                "is unlit there: F - D, with bad pixels repaired, is under 5% of its 90th "
                "percentile. Outside pixels take the line's nearest inside value; a line with none "
                "takes T = 1. They stay out of later stages' statistics.",
            .parameters = {{.name = "threshold",
                            .range = kNotNegative,
                            .fallback = 0.005,
                            .help = "The transmission under which a pixel is dark"},
                           {.name = "margin_mm",
                            .unit = "mm",
                            .range = kNotNegative,
                            .fallback = 4.0,
                            .help = "The penumbra to drop after a dark run, rounded up to pixels"}},
            .needs_linear_input = "its threshold is a transmission"};
  }

  struct Replace {
    PerView<Extent> extents;
    Axis axis = Axis::x;
    bool marks = false;  ///< Writes 1 outside, to make a mask.

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      const Extent* lines = run.at(extents);
      if (axis == Axis::x) {
        replace(run, [line = lines[run.y]](int) { return line; }, [&](int i) { return run.x + i; });
      } else {
        replace(run, [&](int i) { return lines[run.x + i]; }, [&](int) { return run.y; });
      }
    }

    template <class Run, class Line, class Position>
    TOMOPREP_PORTABLE void replace(Run& run, Line line, Position position) const {
      const auto is_outside = [&](int i) {
        const Extent extent = line(i);
        return static_cast<unsigned>(position(i) - extent.first) >=
               static_cast<unsigned>(extent.end - extent.first);
      };
      if (!marks && !run.count_if(Counter::outside, is_outside)) return;
      for (int i = 0; i < run.size(); ++i) {
        const Extent extent = line(i);
        const float nearest = position(i) < extent.first ? extent.first_value : extent.last_value;
        if (is_outside(i)) run[i] = marks ? 1 : nearest;
      }
    }
  };
  using Ops = TypeList<Replace>;

  /// 1 where the flat shows no beam. Empty where it shows one everywhere.
  static Frame unlit(const Scene& scene) {
    if (scene.beam.empty()) return {};
    Frame beam = scene.beam;
    find_repairs(scene.calibration.bad_pixels, scene.repair_radius).apply(beam);
    const double limit = 0.05 * quantile(beam.pixels, 0.9);
    if (std::ranges::none_of(beam.pixels, [&](float level) { return level < limit; })) return {};
    for (float& level : beam.pixels) level = level < limit ? 1 : 0;
    return beam;
  }

  static int margin(double margin_mm, const Scene& scene) {
    if (margin_mm == 0) return 0;
    const double pixels = margin_mm / scene.geometry.pitch(scene.geometry.sweep_axis, "field");
    // 4 mm at a pitch of 0.08 mm are 50 pixels, however the division rounds.
    return static_cast<int>(std::min<double>(std::ceil(pixels * (1 - 1e-9)), kMaxSide));
  }

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    const Axis axis = scene.geometry.sweep_axis;
    const Frame dark = unlit(scene);
    const auto extents = builder.per_view<Extent>(round_up(scene.size.across(axis), kRowAlignment));
    builder.probe(Trim{.axis = axis,
                       .threshold = arguments.real("threshold"),
                       .dark = dark.empty() ? Map{} : builder.map(dark),
                       .margin = margin(arguments.number("margin_mm"), scene),
                       .blank = 1,
                       .result = extents});
    builder.point(Replace{extents, axis, false});
    if (scene.statistics_follow) {
      scene.excluded =
          builder.branch(scene.excluded, [&] { builder.point(Replace{extents, axis, true}); });
    }
  }
};

}  // namespace tomoprep::stages
