#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "data/defects.hpp"
#include "stages/shared/air.hpp"
#include "stages/shared/outside.hpp"

namespace tomoprep::stages {

struct FlatField {
  static StageInfo info() {
    return {.type = "flat_field",
            .summary = "Turns counts into transmission",
            .details =
                "T = (I - D) / G, with G = F - D, and D and F the per-pixel means of the dark and "
                "the flat frames. No dark means D = 0. With m the median of G around it, a pixel "
                "is dead where G is not a positive finite number, is under 2% of m, or is under 5 "
                "deviations of its read noise while m is over 20; or where the flat is saturated "
                "and that around it is not. Where a wide area shows no response, its pixels are "
                "outside. Both kinds get T = 1. With --flat auto, G is each view's air level in I "
                "- D. One level leaves the beam's fall-off in the result as a tilt.",
            .parameters = {{.name = "per_view",
                            .form = Form::boolean,
                            .fallback = false,
                            .help = "Takes flat k for view k, in place of their mean"}},
            .needs_linear_input = "offset and gain act on counts",
            .result = Domain::transmission,
            .rank = Rank::flat_field,
            .needs =
                [](const Arguments& arguments) {
                  const bool per_view = arguments.flag("per_view");
                  // The air level, which can stand in for the flat, leaves excluded pixels out.
                  return Needs{.dark = true,
                               .flat = !per_view,
                               .flat_per_view = per_view,
                               .exclusion_mask = !per_view};
                },
            .revision = [](const Arguments&) { return 1; }};
  }

  struct OffsetAndGain {
    static constexpr bool kReadsMaps = true;
    /// A dead pixel has the dark -kHuge and the gain 1 / kHuge. Any count vanishes beside that, so
    /// the result is exactly 1 with no test.
    static constexpr float kHuge = 0x1p126F;
    Map dark;
    Map gain;  ///< 1 / (flat - dark).

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const auto offsets = run.read(dark);
      const auto gains = run.read(gain);
      for (int i = 0; i < run.size(); ++i) run[i] = (run[i] - offsets[i]) * gains[i];
    }

    bool operator==(const OffsetAndGain&) const = default;
  };

  /// The offset and gain correction for a sweep in which each view has its own flat.
  struct OffsetAndViewGain {
    static constexpr bool kStandsAlone = true;
    Map dark;
    PassImage gain;  ///< 0 where the pixel is dead.

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const auto offsets = run.read(dark);
      const auto gains = run.read(gain);
      for (int i = 0; i < run.size(); ++i) {
        run[i] = gains[i] == 0 ? 1 : (run[i] - offsets[i]) * gains[i];
      }
    }

    bool operator==(const OffsetAndViewGain&) const = default;
  };
  using Ops = TypeList<OffsetAndGain, OffsetAndViewGain, DivideByAir, DrawMask, SetOutside>;

  /// Finds the Panel of a flat that is the mean of `frames` frames, and adds the user's bad pixels.
  static Panel panel_of(FloatFrame flat, int frames, const CalibrationMaps& maps,
                        const std::string& name) {
    Panel panel = find_panel(std::move(flat), maps.dark, maps.noise_of_response(frames), name);
    panel.bad = either(std::move(panel.bad), maps.bad_pixels);
    return panel;
  }

  static float gain_of(float beam, float if_dead) {
    return beam > 0 ? at_most(1 / beam, kLargestFloat) : if_dead;
  }

  /// Makes the offset map, with 0 for a dark that is not finite. Such a pixel is dead, and its dark
  /// must not reach the arithmetic.
  static Map offsets_of(FloatFrame dark, Builder& builder) {
    for (float& value : dark.pixels) value = std::isfinite(value) ? value : 0;
    return builder.map(dark);
  }

  static void divide_by_mean(FrameState& state, Builder& builder) {
    CalibrationMaps& maps = state.calibration;
    // Only another flat field would need the flat again.
    const auto panel = std::make_shared<const Panel>(panel_of(
        state.later.flat ? maps.flat : std::move(maps.flat), maps.flats, maps, maps.flat_name));
    state.beam = [panel](int) -> const Panel& { return *panel; };
    const Map offsets = builder.map(state.size, [&](int y, std::span<float> row) {
      if (!maps.dark.empty()) std::copy_n(&maps.dark(0, y), row.size(), row.begin());
      const float* beam = &panel->response(0, y);
      for (std::size_t x = 0; x < row.size(); ++x)
        row[x] = beam[x] > 0 ? row[x] : -OffsetAndGain::kHuge;
    });
    const Map gains = builder.map(state.size, [&](int y, std::span<float> row) {
      const float* beam = &panel->response(0, y);
      for (std::size_t x = 0; x < row.size(); ++x)
        row[x] = gain_of(beam[x], 1 / OffsetAndGain::kHuge);
    });
    builder.point(OffsetAndGain{offsets, gains});
  }

  static void divide_by_own(FrameState& state, Builder& builder) {
    const auto maps = std::make_shared<CalibrationMaps>(state.calibration);
    if (maps->dark.empty()) maps->dark = FloatFrame(state.size);
    state.beam = remembered([maps](int view) {
      return panel_of(maps->flat_of_view(view), 1, *maps,
                      concat("frame ", view, " of ", maps->flat_name));
    });
    const Map offsets = offsets_of(maps->dark, builder);
    builder.point(OffsetAndViewGain{offsets, builder.image([panel = state.beam](int view) {
                                      FloatFrame gains = panel(view).response;
                                      for (float& value : gains.pixels) value = gain_of(value, 0);
                                      return gains;
                                    })});
  }

  static void divide_by_air(FrameState& state, Builder& builder) {
    double pedestal = 0;
    if (const FloatFrame& dark = state.calibration.dark; !dark.empty()) {
      builder.point(
          OffsetAndGain{offsets_of(dark, builder), builder.map(FloatFrame(state.size, 1))});
      const auto add = [](double sum, float value) { return sum + made_finite(value); };
      pedestal = std::accumulate(dark.pixels.begin(), dark.pixels.end(), 0.0, add) /
                 static_cast<double>(dark.pixels.size());
    }
    // The air peak is a few per cent wide, so one within 2% of saturation is clipped.
    const auto clipped = static_cast<float>(0.98 * (state.saturation - pedestal));
    builder.point(DivideByAir{find_air(whole(state.size), state, builder, clipped), true});
  }

  /// Tells later stages and the host what the flats show.
  static void note_panel(FrameState& state, Builder& builder) {
    std::size_t unlit = 0;
    // The maximum over the flats, so that the floor cuts into no view's signal.
    float lit_median = 0;
    std::vector<float> levels;
    for (int view = 0; view < (state.beam_varies ? state.views : 1); ++view) {
      const Panel& panel = state.beam(view);
      state.defects.dead = std::max(state.defects.dead, panel.dead);
      unlit = std::max(unlit, panel.outside_pixels);
      lit_median = std::max(lit_median, levels.emplace_back(panel.lit_median));
    }
    if (state.beam_varies && !state.per_count) state.notes.flat_levels = std::move(levels);
    state.notes.unlit_pixels = unlit;
    state.has_unlit_left = state.unlit_is_air = unlit > 0;
    if (unlit > 0 && state.later.exclusion_mask) add_unlit(state.excluded, state, builder);
    if (state.per_count) return;

    const CalibrationMaps& maps = state.calibration;
    state.per_count = builder.constant(1 / lit_median);
    if (!state.input_is_integer) return;
    const float floor =
        std::max(static_cast<float>(maps.count / 2 / lit_median), +FrameState::kLeastFloor);
    state.floor = builder.constant(floor);
    state.notes.log_floor = floor;
  }

  /// Adds the bad pixels of an earlier `flat_field` to the latest panel. The value that it put in a
  /// dead pixel is no measurement, whatever the latest flat shows.
  static PanelOf keeping_bad(PanelOf earlier, PanelOf latest) {
    return remembered([earlier = std::move(earlier), latest = std::move(latest)](int view) {
      Panel panel = latest(view);
      panel.bad = either(std::move(panel.bad), earlier(view).bad);
      return panel;
    });
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    CalibrationMaps& maps = state.calibration;
    const bool per_view = arguments.flag("per_view");
    state.allows_fast_log = true;
    if (maps.flat_is_air) return divide_by_air(state, builder);
    if (maps.flat_is_pending) {
      maps.dark = {};
      maps.dark_noise = 0;
      maps.flat = FloatFrame(state.size, 1);
      maps.flat_of_view = [flat = per_view ? maps.flat : FloatFrame()](int) { return flat; };
    }
    const PanelOf earlier = state.beam;
    per_view ? divide_by_own(state, builder) : divide_by_mean(state, builder);
    if (earlier) state.beam = keeping_bad(earlier, state.beam);
    state.beam_varies = state.beam_varies || per_view;
    if (per_view) {
      builder.require([key = arguments.key("per_view"),
                       flats = state.views](const SweepInfo& sweep) {
        if (sweep.views != flats)
          throw DataError(key, " has ", counted(flats, "flat"), ", so a sweep needs as many views");
      });
    }
    note_panel(state, builder);
  }
};

}  // namespace tomoprep::stages
