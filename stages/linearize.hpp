#pragma once

#include <algorithm>
#include <memory>

#include "data/defects.hpp"
#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Linearize {
  static StageInfo info() {
    return {
        .type = "linearize",
        .summary = "Straightens each pixel's response, from flats at several exposures",
        .details =
            "A pixel that reads F[k] in flat k becomes levels[k]. Between two flats it is "
            "interpolated linearly, and beyond the outer ones extrapolated. The dark and the flat "
            "of a later flat_field go through the same curve. A pixel whose flats do not rise, or "
            "that flat_field would find dead in the last of them, "
            "becomes 0, and is bad. `tomoprep calibrate` makes both parameters.",
        .parameters = {{.name = "flats",
                        .form = Form::path,
                        .required = true,
                        .help =
                            "A stack of mean frames at rising exposures, starting with the dark"},
                       {.name = "levels",
                        .form = Form::list,
                        .unit = "counts",
                        .required = true,
                        .help = "What a linear detector would read in each"}},
        .needs_linear_input = "the detector's response acts on counts",
        .rank = Rank::linearize,
        .needs =
            [](const Arguments& arguments) {
              const auto levels = static_cast<int>(levels_of(arguments).size());
              return Needs{.stacks = {{arguments.text("flats"), levels}}};
            },
        .revision = [](const Arguments&) { return 1; }};
  }

  static std::vector<float> levels_of(const Arguments& arguments) {
    const std::vector<float> levels(arguments.list("levels").begin(),
                                    arguments.list("levels").end());
    if (levels.size() < 2 ||
        std::ranges::adjacent_find(levels, std::greater_equal()) != levels.end())
      throw UsageError(arguments.key("levels"), " must be two or more rising numbers");
    return levels;
  }

  /// Maps `x` through a pixel's piecewise linear curve, where `flat(k)` is the pixel's value in
  /// flat k. A pixel with no curve has equal values in all flats, and gives 0.
  template <class Flat>
  TOMOPREP_PORTABLE static float straighten(float x, const float* levels, int count, Flat flat) {
    int k = 1;
    while (k < count - 1 && x > flat(k)) ++k;
    const float rise = flat(k) - flat(k - 1);
    return rise > 0 ? mad((x - flat(k - 1)) / rise, levels[k] - levels[k - 1], levels[k - 1]) : 0;
  }

  struct Interpolate {
    static constexpr bool kStandsAlone = true;
    static constexpr bool kReadsMaps = true;
    Table<std::size_t> flats;  ///< The offset of each flat's map.
    int pitch = 0;
    Table<float> levels;
    int count = 0;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      for (int i = 0; i < run.size(); ++i) {
        run[i] = straighten(run[i], run.at(levels), count, [&](int k) {
          return *run.memory.at(Map{run.at(flats)[k], pitch}, run.x + i, run.y);
        });
      }
    }

    bool operator==(const Interpolate&) const = default;
  };
  using Ops = TypeList<Interpolate>;

  /// Zeroes the pixels that have no curve, and marks them. Noise alone may make a dead pixel's
  /// flats rise, and its curve would then hide it from the flat field.
  static Mask drop_unusable(std::vector<FloatFrame>& flats, const std::string& path) {
    const Panel panel = find_panel(flats.back(), flats.front(), 0, "the last flat of " + path);
    Mask unusable(flats.front().size);
    for (std::size_t i = 0; i < unusable.pixels.size(); ++i) {
      const auto fails = [&](const FloatFrame& a, const FloatFrame& b) {
        return !is_finite(b.pixels[i] - a.pixels[i]) || b.pixels[i] <= a.pixels[i];
      };
      if (panel.response.pixels[i] > 0 && std::ranges::adjacent_find(flats, fails) == flats.end())
        continue;
      unusable.pixels[i] = panel.outside.empty() || panel.outside.pixels[i] == 0 ? 1 : 0;
      for (FloatFrame& flat : flats) flat.pixels[i] = 0;
    }
    return unusable;
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    if (state.domain == Domain::transmission)
      throw UsageError("linearize acts on counts, so it must come before flat_field");
    const std::vector<float> levels = levels_of(arguments);
    const int count = static_cast<int>(levels.size());
    const auto flats =
        std::make_shared<std::vector<FloatFrame>>(state.stack(arguments.text("flats")));
    if (flats->front().size != state.detector_size) {
      throw DataError(arguments.text("flats"), ": is ", flats->front().size, " but the input is ",
                      state.detector_size);
    }
    for (FloatFrame& flat : *flats) {
      for (const Remap& remap : state.remaps) flat = remap(flat);
    }
    state.calibration.bad_pixels =
        either(drop_unusable(*flats, arguments.text("flats")), state.calibration.bad_pixels);
    state.change_counts([=](const FloatFrame& raw) {
      FloatFrame map = raw;
      for (std::size_t i = 0; i < map.pixels.size(); ++i) {
        map.pixels[i] = straighten(raw.pixels[i], levels.data(), count,
                                   [&](int k) { return (*flats)[k].pixels[i]; });
      }
      return map;
    });
    std::vector<std::size_t> offsets;
    Map map;
    for (const FloatFrame& flat : *flats) {
      map = builder.map(flat);
      offsets.push_back(map.offset);
    }
    builder.point(Interpolate{builder.table(offsets), map.pitch, builder.table(levels), count});
  }
};

}  // namespace tomoprep::stages
