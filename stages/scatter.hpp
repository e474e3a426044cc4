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

  /// Writes 0 on excluded pixels. The others keep their value or, with `as_one`, become 1, which
  /// binning turns into each cell's coverage.
  struct Include : Rare {
    PassImage excluded;
    bool as_one = false;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      for (int i = 0; i < run.size(); ++i) {
        const bool is_out = excluded && *run.memory.at(excluded, run.x + i, run.y) != 0;
        run[i] = is_out ? 0 : (as_one ? 1 : run[i]);
      }
    }

    bool operator==(const Include&) const = default;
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

  struct Accumulate : Rare {
    PassImage sum;
    float amplitude = 0;

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      for (int i = 0; i < run.size(); ++i)
        run[i] = mad(amplitude, run[i], sum ? *run.memory.at(sum, run.x + i, run.y) : 0);
    }

    bool operator==(const Accumulate&) const = default;
  };

  struct Subtract : Rare {
    PassImage scatter;
    Size grid;
    float per_pixel = 1;  ///< Grid cells per pixel.
    float max_fraction = 0;

    /// Interpolates linearly between the cells' centres, and extrapolates beyond the outermost.
    template <class Value>
    [[nodiscard]] TOMOPREP_PORTABLE float interpolate(int pixel, int cells, Value value) const {
      const float position = mad(static_cast<float>(pixel) + 0.5F, per_pixel, -0.5F);
      const int before = std::max(0, std::min(static_cast<int>(position), cells - 2));
      const float first = value(before);
      return mad(position - static_cast<float>(before),
                 value(std::min(before + 1, cells - 1)) - first, first);
    }

    template <class PixelRun>
    TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
      for (int i = 0; i < run.size(); ++i) {
        const float estimate = interpolate(run.y, grid.height, [&](int y) {
          return interpolate(run.x + i, grid.width,
                             [&](int x) { return *run.memory.at(scatter, x, y); });
        });
        run[i] -= at_least(at_most(estimate, max_fraction * run[i]), 0);
      }
    }

    bool operator==(const Subtract&) const = default;
  };
  using Ops = TypeList<Include, Update, Emit, Accumulate, Subtract>;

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
    // The grid has about four cells to the narrowest Gaussian's standard deviation.
    const int cell = static_cast<int>(
        std::clamp(std::ranges::min(widths) / (4 * std::ranges::max(pitch)), 1.0, 64.0));
    const Size grid{divide_up(state.size.width, cell), divide_up(state.size.height, cell)};
    const auto taps = [&](double width_mm, double pitch_mm) {
      // Binning and interpolation already blur with a variance of a quarter of a cell squared.
      const double cells = std::min<double>(width_mm / (pitch_mm * cell), kMaxSide);
      return gaussian_taps(std::sqrt((cells * cells) - ((1 - (1.0 / (cell * cell))) / 4)));
    };
    const auto binned = [&](const KeptImage& source, bool as_one) {
      return builder.branch(source, [&] {
        if (as_one || state.excluded) builder.point(Include{{}, state.excluded, as_one});
        builder.filter(Reshape{{.size = grid, .step_x = cell, .step_y = cell}});
      });
    };

    const KeptImage signal = binned(builder.keep(), false);
    const KeptImage coverage = binned({}, true);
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
          convolve(builder, grid, {taps(widths[k], pitch[0]), taps(widths[k], pitch[1])},
                   Border::zero);
          builder.point(Accumulate{{}, scatter, static_cast<float>(amplitudes[k])});
        });
      }
    }
    builder.point(Subtract{
        {}, scatter, grid, 1.0F / static_cast<float>(cell), arguments.real("max_fraction")});
  }
};

}  // namespace tomoprep::stages
