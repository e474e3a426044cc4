#pragma once

#include <algorithm>
#include <array>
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
                "outside, and so is a margin after it. Dark means T < threshold, padding, or that "
                "the flat is unlit there: F - D, with bad pixels repaired, is under 5% of its 90th "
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

  template <Axis kAxis>
  struct Replace {
    PerView<Extent> extents;
    PerView<EndValues> end_values;
    bool marks = false;  ///< Writes 1 outside, to make a mask.

    template <class Run>
    [[nodiscard]] TOMOPREP_PORTABLE auto fetch(const Run& run) const {
      if constexpr (kAxis == Axis::x) {
        return std::array{run.at(extents)[run.y]};
      } else {
        return run.read_columns(extents);
      }
    }

    template <class Run, class Extents>
    TOMOPREP_PORTABLE void operator()(Run& run, const Extents& lines) const {
      constexpr bool kInRow = kAxis == Axis::x;
      const auto position = [&](int i) { return kInRow ? run.x + i : run.y; };
      int first = 0;
      int end = kMaxSide;
      for (int i = 0; i < (kInRow ? 1 : run.size()); ++i) {
        first = std::max(first, lines[i].first());
        end = std::min(end, lines[i].end());
      }
      if (position(0) >= first && position(run.size() - 1) < end) return;

      const auto is_before = [&](int i) { return position(i) < lines[kInRow ? 0 : i].first(); };
      const auto is_outside = [&](int i) {
        return is_before(i) || position(i) >= lines[kInRow ? 0 : i].end();
      };
      if (!marks) run.count_if(Counter::outside, is_outside);
      for (int i = 0; i < run.size(); ++i) {
        const EndValues ends = run.at(end_values)[kInRow ? run.y : run.x + i];
        if (is_outside(i)) run[i] = marks ? 1 : (is_before(i) ? ends.first : ends.last);
      }
    }
  };

  /// 1 for a value within a range, else 0.
  struct Mark {
    static constexpr bool kStandsAlone = true;
    float low = 0;
    float high = 0;

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      for (int i = 0; i < run.size(); ++i) run[i] = run[i] >= low && run[i] <= high ? 1 : 0;
    }
  };
  using Ops = TypeList<Replace<Axis::x>, Replace<Axis::y>, Mark>;

  /// Comes before the first stage, while the frame still has the input's values.
  static void mark_padding(std::array<double, 2> range, Scene& scene, Builder& builder) {
    const auto [low, high] = std::ranges::minmax(range);
    const Mark mark{static_cast<float>(low), static_cast<float>(high)};
    scene.excluded = scene.padding = builder.branch(builder.keep(), [&] { builder.point(mark); });
  }

  /// 1 where the flat shows no beam.
  static std::vector<std::uint8_t> unlit(Panel panel, int repair_radius) {
    find_repairs(panel.bad, repair_radius).apply(panel.beam);
    const double limit = 0.05 * quantile(panel.beam.pixels, 0.9);
    std::vector<std::uint8_t> marks(panel.beam.pixels.size());
    std::ranges::transform(panel.beam.pixels, marks.begin(),
                           [&](float level) { return level < limit ? 1 : 0; });
    return marks;
  }

  static int margin(double margin_mm, const Scene& scene) {
    if (margin_mm == 0) return 0;
    const double pixels = margin_mm / scene.geometry.pitch(scene.geometry.sweep_axis, "field");
    // 4 mm at a pitch of 0.08 mm are 50 pixels, however the division rounds.
    return static_cast<int>(std::min<double>(std::ceil(pixels * (1 - 1e-9)), kMaxSide));
  }

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    const Axis axis = scene.geometry.sweep_axis;
    Table<std::uint8_t> marks;
    if (scene.beam) {
      marks = builder.table(scene.beam_varies, scene.size.pixels(),
                            [panel = scene.panel(), radius = scene.repair_radius](int view) {
                              return unlit(panel(view), radius);
                            });
    }
    const int lines = round_up(scene.size.across(axis), kRowAlignment);
    const auto extents = builder.per_view<Extent>(lines);
    const auto end_values = builder.per_view<EndValues>(lines);
    builder.probe(Trim{.axis = axis,
                       .threshold = arguments.real("threshold"),
                       .padding = scene.padding,
                       .unlit_pitch = scene.beam ? scene.size.width : 0,
                       .unlit = marks,
                       .margin = margin(arguments.number("margin_mm"), scene),
                       .blank = 1,
                       .extents = extents,
                       .end_values = end_values});
    const auto replace = [&](bool marking) {
      if (axis == Axis::x) return builder.point(Replace<Axis::x>{extents, end_values, marking});
      builder.point(Replace<Axis::y>{extents, end_values, marking});
    };
    replace(false);
    if (scene.statistics_follow)
      scene.excluded = builder.branch(scene.excluded, [&] { replace(true); });
  }
};

}  // namespace tomoprep::stages
