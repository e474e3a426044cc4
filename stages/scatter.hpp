#pragma once

#include <algorithm>
#include <cmath>

#include "stages/shared/filtering.hpp"

namespace tomoprep::stages {

struct Scatter {
  static StageInfo info() {
    const auto list = [](std::string name, std::string unit, Range range, std::string help) {
      return Parameter{.name = std::move(name),
                       .form = Form::list,
                       .unit = std::move(unit),
                       .range = range,
                       .required = true,
                       .help = std::move(help)};
    };
    return {.type = "scatter",
            .summary = "Subtracts the object's scatter, estimated by kernel superposition",
            .details =
                "The transmission is taken to be T = P + S, with S the sum over k of amplitudes[k] "
                "G[k] * (P^alpha (-ln P)^beta), where G[k] is a Gaussian of unit integral. Nothing "
                "scatters where P >= 1, outside the field or beyond the frame. The primary P is "
                "found on a coarse grid, from P = T, by repeating P = T P / (P + S); then S is "
                "interpolated and subtracted. For the estimate T is at least 1e-6, and P at least "
                "1e-9; a pixel with T <= 0 stays as it is. Needs the pitch.",
            .parameters = {list("widths_mm", "mm", kPositive,
                                "Each Gaussian's standard deviation at the detector"),
                           list("amplitudes", "", kNotNegative, "Each Gaussian's weight"),
                           {.name = "alpha",
                            .range = {0, 4},
                            .fallback = 1.0,
                            .help = "The source's power of P"},
                           {.name = "beta",
                            .range = {.low = 0, .high = 4, .excludes_low = true},
                            .fallback = 1.0,
                            .help = "The source's power of -ln P"},
                           {.name = "iterations",
                            .form = Form::integer,
                            .range = {1, 50},
                            .fallback = 8.0,
                            .help = "How many estimates to make"},
                           {.name = "max_fraction",
                            .range = {0, 1},
                            .fallback = 0.9,
                            .help = "The most of a pixel's signal to subtract"}},
            .needs_linear_input = "scatter adds to the signal, not to its logarithm",
            .rank = Rank::scatter,
            .needs = [](const Arguments&) { return Needs{.exclusion_mask = true}; }};
  }

  struct Rare {
    static constexpr bool kStandsAlone = true;

    bool operator==(const Rare&) const = default;
  };

  /// One iteration for a cell's primary P: P = T P / (P + S). With no scatter estimate S yet, P is
  /// the transmission T.
  struct Update : Rare {
    PassImage signal;  ///< T times the coverage.
    PassImage coverage;
    PassImage scatter;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const auto signals = run.read(signal);
      const auto shares = run.read(coverage);
      for (int i = 0; i < run.size(); ++i) {
        const float total = at_least(shares[i] > 0 ? signals[i] / shares[i] : 1, 1e-6F);
        const float ratio =
            scatter ? at_least(*run.memory.at(scatter, run.x + i, run.y), 0) / run[i] : 0;
        run[i] = at_least(total / (1 + ratio), 1e-9F);
      }
    }

    bool operator==(const Update&) const = default;
  };

  struct Emit : Rare {
    PassImage coverage;
    float alpha = 0;
    float beta = 0;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      const auto shares = run.read(coverage);
      for (int i = 0; i < run.size(); ++i) {
        const float depth = negative_log(at_least(run[i], 1e-9F));
        run[i] = depth > 0 ? shares[i] * expf(-(alpha * depth) - (beta * negative_log(depth))) : 0;
      }
    }

    bool operator==(const Emit&) const = default;
  };

  struct Accumulate {
    PassImage sum;
    float amplitude = 0;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      for (int i = 0; i < run.size(); ++i) run[i] *= amplitude;
      if (!sum) return;
      const auto earlier = run.read(sum);
      for (int i = 0; i < run.size(); ++i) run[i] += earlier[i];
    }

    bool operator==(const Accumulate&) const = default;
  };

  template <bool kByQuads>
  struct Subtract {
    static constexpr bool kStandsAlone = !kByQuads;
    CellValues scatter;
    float max_fraction = 0;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      scatter.for_each<kByQuads>(run, [&](int i, float estimate) {
        run[i] -= at_least(at_most(estimate, max_fraction * run[i]), 0);
      });
    }

    bool operator==(const Subtract&) const = default;
  };
  using Ops = TypeList<Update, Emit, Accumulate, Subtract<false>, Subtract<true>>;

  /// Returns a cell's side: about a quarter of the narrowest Gaussian's standard deviation. From 8
  /// on it is a multiple of 8, which makes the interpolation cheaper.
  static int cell_side(double width_in_pixels) {
    const int side =
        static_cast<int>(std::clamp<double>(width_in_pixels / 4, 1, +CellGrid::kMaxSide));
    return side < 8 ? side : std::min((side + (side / 8)) / 8 * 8, +CellGrid::kMaxSide);
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const std::vector<double>& widths = arguments.list("widths_mm");
    const std::vector<double>& amplitudes = arguments.list("amplitudes");
    if (widths.size() != amplitudes.size() || widths.size() > 8) {
      throw UsageError(arguments.key("widths_mm"), " has ", counted(widths.size(), "value"),
                       " and ", arguments.key("amplitudes"), " has ", amplitudes.size(),
                       "; give both the same number, from 1 to 8");
    }
    if (state.domain == Domain::counts)
      throw UsageError("scatter works on transmission, so it must come after flat_field");
    const std::array pitch = {state.geometry.pitch(Axis::x, "scatter"),
                              state.geometry.pitch(Axis::y, "scatter")};
    const int cell = cell_side(std::ranges::min(widths) / std::ranges::max(pitch));
    const CellGrid grid = CellGrid::of_boxes(state.size, cell);
    const auto taps = [&](double width_mm, double pitch_mm) {
      // Binning and interpolation already blur with a variance of a quarter of a cell squared.
      const double cells = std::min<double>(width_mm / (pitch_mm * cell), kMaxSide);
      return gaussian_taps(std::sqrt((cells * cells) - ((1 - (1.0 / (cell * cell))) / 4)));
    };

    const Builder::Cells cells = builder.average(grid, state.excluded);
    const KeptImage& signal = cells.means;
    const KeptImage& coverage = cells.coverage;
    KeptImage primary = signal;
    KeptImage scatter;
    for (int done = 0; done < arguments.integer("iterations"); ++done) {
      primary =
          builder.branch(primary, [&] { builder.point(Update{{}, signal, coverage, scatter}); });
      const KeptImage source = builder.branch(primary, [&] {
        builder.point(Emit{{}, coverage, arguments.real("alpha"), arguments.real("beta")});
      });
      scatter = {};
      for (std::size_t k = 0; k < widths.size(); ++k) {
        scatter = builder.branch(source, [&] {
          convolve(builder, grid.size, {taps(widths[k], pitch[0]), taps(widths[k], pitch[1])},
                   Border::zero);
          builder.point(Accumulate{scatter, static_cast<float>(amplitudes[k])});
        });
      }
    }
    const CellValues estimate(scatter, grid);
    const float most = arguments.real("max_fraction");
    if (CellValues::serves_quads(grid)) return builder.point(Subtract<true>{estimate, most});
    builder.point(Subtract<false>{estimate, most});
  }
};

}  // namespace tomoprep::stages
