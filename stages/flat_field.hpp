#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "data/defects.hpp"
#include "stages/air.hpp"
#include "stages/outside.hpp"

namespace tomoprep::stages {

struct FlatField {
  static StageInfo info() {
    return {
        .type = "flat_field",
        .summary = "Turns counts into transmission",
        .details =
            "T = (I - D) / G, with G = F - D, and D and F the per-pixel means of the dark and the "
            "flat "
            "frames. No dark means D = 0. With m the median of G around it, a pixel is dead where "
            "G is not a positive finite number, is under 2% of m, or is under 5 deviations of its "
            "read noise while m is over 20; or where the flat is saturated and that around it is "
            "not. Where a wide area shows no response, its pixels are outside. Both kinds get T = "
            "1. With --flat auto, G is each view's air level in I - D. One level leaves the beam's "
            "fall-off in the result as a tilt.",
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

  struct Divide {
    static constexpr bool kReadsMaps = true;
    /// A dead pixel has the dark -kHuge and the gain 1 / kHuge. Any count vanishes beside that, so
    /// the result is exactly 1 with no test.
    static constexpr float kHuge = 0x1p126F;
    Map dark;
    Map gain;  ///< 1 / (F - D).

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      const auto offsets = run.read(dark);
      const auto gains = run.read(gain);
      for (int i = 0; i < run.size(); ++i) run[i] = (run[i] - offsets[i]) * gains[i];
    }
  };

  /// Where each view has its own flat.
  struct DivideByOwn {
    static constexpr bool kStandsAlone = true;
    Map dark;
    Image gain;  ///< 0 where the pixel is dead.

    template <class Run>
    TOMOPREP_PORTABLE void operator()(Run& run) const {
      const auto offsets = run.read(dark);
      const auto gains = run.read(gain);
      for (int i = 0; i < run.size(); ++i) {
        run[i] = gains[i] == 0 ? 1 : (run[i] - offsets[i]) * gains[i];
      }
    }
  };
  using Ops = TypeList<Divide, DivideByOwn, DivideByAir, MarkRange, SetOutside>;

  /// `frames` went into the flat.
  static Panel panel_of(Frame flat, int frames, const Calibration& maps, const std::string& name) {
    Panel panel = find_panel(std::move(flat), maps.dark, maps.noise_of_response(frames), name);
    panel.bad = either(std::move(panel.bad), maps.bad_pixels);
    return panel;
  }

  static float gain_of(float beam, float if_dead) {
    return beam > 0 ? at_most(1 / beam, kLargestFloat) : if_dead;
  }

  /// A dark that is not finite makes a pixel dead, and must not reach the arithmetic.
  static Map offsets_of(Frame dark, Builder& builder) {
    for (float& value : dark.pixels) value = std::isfinite(value) ? value : 0;
    return builder.map(dark);
  }

  static void divide_by_mean(Scene& scene, Builder& builder) {
    Calibration& maps = scene.calibration;
    // Only another flat field would need the flat again.
    const auto panel = std::make_shared<const Panel>(panel_of(
        scene.later.flat ? maps.flat : std::move(maps.flat), maps.flats, maps, maps.flat_name));
    scene.beam = [panel](int) -> const Panel& { return *panel; };
    const Map offsets = builder.map(scene.size, [&](int y, std::span<float> row) {
      if (!maps.dark.empty()) std::copy_n(&maps.dark(0, y), row.size(), row.begin());
      const float* beam = &panel->response(0, y);
      for (std::size_t x = 0; x < row.size(); ++x) row[x] = beam[x] > 0 ? row[x] : -Divide::kHuge;
    });
    const Map gains = builder.map(scene.size, [&](int y, std::span<float> row) {
      const float* beam = &panel->response(0, y);
      for (std::size_t x = 0; x < row.size(); ++x) row[x] = gain_of(beam[x], 1 / Divide::kHuge);
    });
    builder.point(Divide{offsets, gains});
  }

  static void divide_by_own(Scene& scene, Builder& builder) {
    const auto maps = std::make_shared<Calibration>(scene.calibration);
    if (maps->dark.empty()) maps->dark = Frame(scene.size);
    scene.beam = remembered([maps](int view) {
      return panel_of(maps->flat_of_view(view), 1, *maps,
                      concat("frame ", view, " of ", maps->flat_name));
    });
    const Map offsets = offsets_of(maps->dark, builder);
    builder.point(DivideByOwn{offsets, builder.image([panel = scene.beam](int view) {
                                Frame gains = panel(view).response;
                                for (float& value : gains.pixels) value = gain_of(value, 0);
                                return gains;
                              })});
  }

  static void divide_by_air(Scene& scene, Builder& builder) {
    double pedestal = 0;
    if (const Frame& dark = scene.calibration.dark; !dark.empty()) {
      builder.point(Divide{offsets_of(dark, builder), builder.map(Frame(scene.size, 1))});
      const auto add = [](double sum, float value) { return sum + made_finite(value); };
      pedestal = std::accumulate(dark.pixels.begin(), dark.pixels.end(), 0.0, add) /
                 static_cast<double>(dark.pixels.size());
    }
    // A peak is a few per cent wide, so one this close is clipped.
    const auto clipped = static_cast<float>(0.98 * (scene.saturation - pedestal));
    builder.point(DivideByAir{find_air(whole(scene.size), scene, builder, clipped), true});
  }

  /// Tells later stages and the host what the flats show.
  static void note_panel(Scene& scene, Builder& builder) {
    std::size_t unlit = 0;
    float lit_median = 0;  // Of the brightest flat, so that the floor cuts into no view's signal.
    for (int view = 0; view < (scene.beam_varies ? scene.views : 1); ++view) {
      const Panel& panel = scene.beam(view);
      scene.defects.dead = std::max(scene.defects.dead, panel.dead);
      unlit = std::max(unlit, panel.outside_pixels);
      lit_median = std::max(lit_median, panel.lit_median);
    }
    scene.notes.unlit_pixels = unlit;
    scene.has_unlit_left = scene.unlit_is_air = unlit > 0;
    if (unlit > 0 && scene.later.exclusion_mask) {
      const SetOutside mark = set_unlit(scene, builder);
      scene.excluded = builder.branch(scene.excluded, [&] { builder.point(mark); });
    }
    if (scene.per_count) return;

    const Calibration& maps = scene.calibration;
    scene.per_count = builder.constant(1 / lit_median);
    scene.counts_per_photon =
        std::max(0.0, std::pow(maps.flat_noise, 2) - std::pow(maps.read_noise, 2)) / lit_median;
    if (!scene.input_is_integer) return;
    const float floor =
        std::max(static_cast<float>(maps.count / 2 / lit_median), +Scene::kLeastFloor);
    scene.floor = builder.constant(floor);
    scene.notes.log_floor = floor;
  }

  /// What an earlier flat_field has put in a dead pixel is no measurement, whatever this flat
  /// shows.
  static PanelOf keeping_bad(PanelOf earlier, PanelOf latest) {
    return remembered([earlier = std::move(earlier), latest = std::move(latest)](int view) {
      Panel panel = latest(view);
      panel.bad = either(std::move(panel.bad), earlier(view).bad);
      return panel;
    });
  }

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    Calibration& maps = scene.calibration;
    const bool per_view = arguments.flag("per_view");
    scene.is_rounded = true;
    if (maps.flat_is_air) return divide_by_air(scene, builder);
    if (maps.flat_is_pending) {
      maps.dark = {};
      maps.read_noise = 0;
      maps.flat = Frame(scene.size, 1);
      maps.flat_of_view = [flat = per_view ? maps.flat : Frame()](int) { return flat; };
    }
    const PanelOf earlier = scene.beam;
    per_view ? divide_by_own(scene, builder) : divide_by_mean(scene, builder);
    if (earlier) scene.beam = keeping_bad(earlier, scene.beam);
    scene.beam_varies = scene.beam_varies || per_view;
    if (per_view) {
      builder.require([key = arguments.key("per_view"), flats = scene.views](const Sweep& sweep) {
        if (sweep.views != flats)
          throw DataError(key, " has ", counted(flats, "flat"), ", so a sweep needs as many views");
      });
    }
    note_panel(scene, builder);
  }
};

}  // namespace tomoprep::stages
