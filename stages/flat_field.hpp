#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>

#include "data/defects.hpp"
#include "data/parallel.hpp"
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
  using Ops = TypeList<Divide, DivideByOwn, DivideByAir>;

  static Panel panel_of(Frame flat, const Frame& dark, const Mask& marked) {
    Mask bad = marked.empty() ? Mask(flat.size) : marked;
    in_blocks(flat.pixels.size(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        const float beam = flat.pixels[i] - (dark.empty() ? 0 : dark.pixels[i]);
        flat.pixels[i] = is_finite(beam) ? beam : 0;
        if (flat.pixels[i] <= 0) bad.pixels[i] = 1;
      }
    });
    return {std::move(flat), std::move(bad)};
  }

  static std::size_t count_dead(const Frame& beam) {
    std::atomic<std::size_t> dead = 0;
    in_blocks(beam.pixels.size(), [&](std::size_t begin, std::size_t end) {
      dead += std::ranges::count_if(std::span(beam.pixels).subspan(begin, end - begin),
                                    [](float level) { return level <= 0; });
    });
    return dead;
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
    const Calibration& maps = scene.calibration;
    const auto panel =
        std::make_shared<const Panel>(panel_of(maps.flat, maps.dark, maps.bad_pixels));
    scene.beam = [panel](int) -> const Panel& { return *panel; };
    const Map offsets = builder.map(scene.size, [&](int y, std::span<float> row) {
      if (!maps.dark.empty()) std::copy_n(&maps.dark(0, y), row.size(), row.begin());
      const float* beam = &panel->beam(0, y);
      for (std::size_t x = 0; x < row.size(); ++x) row[x] = beam[x] > 0 ? row[x] : -Divide::kHuge;
    });
    const Map gains = builder.map(scene.size, [&](int y, std::span<float> row) {
      const float* beam = &panel->beam(0, y);
      for (std::size_t x = 0; x < row.size(); ++x) row[x] = gain_of(beam[x], 1 / Divide::kHuge);
    });
    builder.point(Divide{offsets, gains});
  }

  static void divide_by_own(Scene& scene, Builder& builder) {
    const auto maps = std::make_shared<Calibration>(scene.calibration);
    if (maps->dark.empty()) maps->dark = Frame(scene.size);
    scene.beam = remembered([maps](int view) {
      return panel_of(maps->flat_of_view(view), maps->dark, maps->bad_pixels);
    });
    const Map offsets = offsets_of(maps->dark, builder);
    builder.point(DivideByOwn{offsets, builder.image([panel = scene.beam](int view) {
                                Frame gains = panel(view).beam;
                                for (float& value : gains.pixels) value = gain_of(value, 0);
                                return gains;
                              })});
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

  /// What an earlier flat_field has put in a dead pixel is no measurement, whatever this flat
  /// shows.
  static PanelOf keeping_bad(PanelOf earlier, PanelOf latest) {
    return remembered([earlier = std::move(earlier), latest = std::move(latest)](int view) {
      Panel panel = latest(view);
      std::ranges::transform(panel.bad.pixels, earlier(view).bad.pixels, panel.bad.pixels.begin(),
                             std::bit_or<>());
      return panel;
    });
  }

  static void plan(const Arguments& arguments, Scene& scene, Builder& builder) {
    const Calibration& calibration = scene.calibration;
    const bool per_view = arguments.flag("per_view");
    if (per_view && !calibration.flat_of_view) {
      throw UsageError(arguments.key("per_view"),
                       " needs a stack of flats: give --flat FILE or --flat FOLDER");
    }
    scene.is_rounded = true;
    if (calibration.flat_is_air) return divide_by_air(scene, builder);
    if (!per_view && calibration.flat.empty()) {
      throw UsageError(
          "flat_field needs a flat: give --flat FILE, --flat FOLDER, --flat NUMBER or --flat auto "
          "(or calibration.flat), or choose stages without it, such as --preset none");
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
    for (int view = 0; view < (per_view ? scene.views : 1); ++view) {
      scene.defects.dead = std::max(scene.defects.dead, count_dead(scene.beam(view).beam));
    }
  }
};

}  // namespace tomoprep::stages
