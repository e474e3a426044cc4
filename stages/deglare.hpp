#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/spectrum.hpp"
#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Deglare {
  static StageInfo info() {
    return {.type = "deglare",
            .summary = "Deconvolves the detector's veiling glare",
            .details =
                "The glare is (1 - a) delta + a g, where g is proportional to (1 + r^2 / "
                "b^2)^(-3/2) and has unit integral. Each frequency f is divided by its transform, "
                "(1 - a) + a exp(-2 pi b |f|). Edge values continue beyond the frame for at least "
                "half its size, so a uniform frame stays as it is. Needs the pitch.",
            .parameters = {{.name = "fraction",
                            .range = {0, 0.99},
                            .required = true,
                            .help = "a: the share of the signal that is spread"},
                           {.name = "range_mm",
                            .unit = "mm",
                            .range = kPositive,
                            .required = true,
                            .help = "b: how far it is spread"}},
            .needs_linear_input = "glare adds to the signal, not to its logarithm",
            .rank = Rank::deglare};
  }

  /// Scales each pixel by 1 / (1 - a), which is all that high frequencies need, and adds the rest
  /// of the correction from a coarse grid.
  template <bool kByQuads>
  struct Correct {
    static constexpr bool kStandsAlone = !kByQuads;
    CellValues smooth_part;
    float gain = 1;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      smooth_part.for_each<kByQuads>(run,
                                     [&](int i, float part) { run[i] = mad(gain, run[i], part); });
    }

    bool operator==(const Correct&) const = default;
  };
  using Ops = TypeList<Correct<false>, Correct<true>>;

  struct Glare {
    double fraction;
    std::array<double, 2> range;  ///< In pixels, along x and y.
    Size period;                  ///< The size to which the frame is padded.

    /// The inverse of the glare's transform, at a frequency in cycles per period.
    [[nodiscard]] double correction(int kx, int ky) const {
      const double exponent = 2 * std::numbers::pi *
                              std::sqrt(std::pow(kx * range[0] / period.width, 2) +
                                        std::pow(ky * range[1] / period.height, 2));
      // At full size, nearly all frequencies have an exponent over 30, where exp() is negligible.
      return 1 / (1 - fraction + (exponent < 30 ? fraction * std::exp(-exponent) : 0));
    }

    /// Whether cells of this side keep the result within 1e-4 of that at full size.
    [[nodiscard]] bool allows_cells(int side, Size frame) const {
      const double strength = fraction / std::pow(1 - fraction, 2);
      return std::ranges::all_of(std::array{Axis::x, Axis::y}, [&](Axis axis) {
        const double own = range.at(index(axis));
        // The correction must be smooth between the cells' centres.
        const bool resolves = side <= own / 2.5 && strength * std::pow(side / own, 2) <= 0.011;
        // Half a frame away the padding jumps to the opposite edge, which cells misplace by half a
        // side.
        const double at_jump =
            own / (std::numbers::pi * (std::pow(frame.along(axis) / 2.0, 2) + (own * own)));
        return resolves && strength * at_jump * side / 2 <= 3e-5 &&
               period.along(axis) % (16 * side) == 0 && frame.along(axis) >= 8 * side;
      });
    }
  };

  /// Filters the frame, padded to `period`, by `gain(kx, ky)`.
  template <class Gain>
  static void filter_plane(Builder& builder, Size period, const Gain& gain) {
    PlaneFilter filter{.period = period, .response = {}};
    std::vector<float> response;
    for (int ky = 0; ky <= period.height / 2; ++ky) {
      for (int kx = 0; kx < filter.bins(); ++kx)
        response.push_back(static_cast<float>(gain(kx, ky) / static_cast<double>(period.pixels())));
    }
    filter.response = builder.table(response);
    builder.filter(filter);
  }

  static void correct_on_cells(const Glare& glare, const CellGrid& grid, Builder& builder) {
    // What averaging over a cell and interpolating between cells leave of frequency k.
    const auto blur = [&](int k, int period) {
      if (k == 0) return 1.0;
      const double phase = std::numbers::pi * k / period;
      const double sine = std::sin(phase * grid.side);
      return std::cos(phase) *
             std::pow(sine / (grid.side * std::sin(phase)) * sine / (phase * grid.side), 2);
    };
    const double gain = 1 / (1 - glare.fraction);
    const Size period = glare.period;
    const KeptImage smooth = builder.branch(builder.average(grid, {}).means, [&] {
      filter_plane(builder, {period.width / grid.side, period.height / grid.side},
                   [&](int kx, int ky) {
                     return (glare.correction(kx, ky) - gain) /
                            (blur(kx, period.width) * blur(ky, period.height));
                   });
    });
    const CellValues part(smooth, grid);
    if (CellValues::serves_quads(grid))
      return builder.point(Correct<true>{part, static_cast<float>(gain)});
    builder.point(Correct<false>{part, static_cast<float>(gain)});
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const auto range = [&](Axis axis) {
      return arguments.real("range_mm") / state.geometry.pitch(axis, "deglare");
    };
    const Glare glare{arguments.real("fraction"),
                      {range(Axis::x), range(Axis::y)},
                      {fast_length(2 * state.size.width), fast_length(2 * state.size.height)}};
    int side = builder.fuses() ? CellGrid::kMaxSide : 1;
    while (side > 1 && !glare.allows_cells(side, state.size)) side /= 2;
    if (side > 1) return correct_on_cells(glare, CellGrid::of_tents(state.size, side), builder);
    filter_plane(builder, glare.period, [&](int kx, int ky) { return glare.correction(kx, ky); });
  }
};

}  // namespace tomoprep::stages
