#pragma once

#include <array>
#include <cmath>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Lag {
  static constexpr int kMaxTerms = State::kMaxPlanes;

  static StageInfo info() {
    return {
        .type = "lag",
        .summary = "Removes the afterglow of earlier frames",
        .details =
            "Per pixel, with S[n] = 0 at the start of a sweep and y the input: Z[n] = "
            "exp(-a[n]) S[n]; x = (y - sum b[n] Z[n]) / (1 + sum b[n]); S[n] = x + Z[n]. The "
            "output is (1 + sum b[n]) max(x, 0), so a rested panel's first frame passes unchanged: "
            "a measured flat holds that factor already. The coefficients mean what they do in RTK.",
        .parameters = {{.name = "decay",
                        .form = Form::list,
                        .unit = "per frame",
                        .range = kNotNegative,
                        .required = true,
                        .help = "a[n], for 1 to 4 terms"},
                       {.name = "weight",
                        .form = Form::list,
                        .required = true,
                        .help = "b[n], for as many terms"}},
        .needs_linear_input = "afterglow adds to the signal, not to its logarithm",
        .rank = Rank::lag,
        .revision = [](const Arguments&) { return 1; }};
  }

  struct Deconvolve {
    State state;
    std::array<float, kMaxTerms> keep{};  ///< exp(-decay) for each term.
    std::array<float, kMaxTerms> weight{};
    float scale = 1;  ///< 1 / (1 + the sum of the weights).

    /// Decays the sums over the frame periods that had no view, or clears them at the start of a
    /// sweep, where `elapsed` is 0.
    template <class Planes>
    TOMOPREP_PORTABLE void catch_up(Planes& sums, int size, int elapsed) const {
      TOMOPREP_UNROLL
      for (int n = 0; n < kMaxTerms; ++n) {
        if (n >= state.planes) break;
        float kept = 1;
        float square = keep[n];
        for (int rest = elapsed - 1; rest > 0; rest >>= 1, square *= square)
          kept *= (rest & 1) != 0 ? square : 1;
        for (int i = 0; i < size; ++i) sums[n][i] = elapsed == 0 ? 0 : kept * sums[n][i];
      }
    }

    template <class PixelRun, class Planes>
    TOMOPREP_PORTABLE void operator()(PixelRun& run, Planes& sums) const {
      if (run.view().elapsed != 1) catch_up(sums, run.size(), run.view().elapsed);
      TOMOPREP_UNROLL
      for (int n = 0; n < kMaxTerms; ++n) {
        if (n >= state.planes) break;
        for (int i = 0; i < run.size(); ++i) {
          sums[n][i] *= keep[n];
          run[i] = mad(-weight[n], sums[n][i], run[i]);
        }
      }
      TOMOPREP_UNROLL
      for (int n = 0; n < kMaxTerms; ++n) {
        if (n >= state.planes) break;
        for (int i = 0; i < run.size(); ++i) sums[n][i] = mad(run[i], scale, sums[n][i]);
      }
      for (int i = 0; i < run.size(); ++i) run[i] = at_least(run[i], 0);
    }

    bool operator==(const Deconvolve&) const = default;
  };
  using Ops = TypeList<Deconvolve>;

  static void plan(const Arguments& arguments, FrameState& /*state*/, Builder& builder) {
    const std::vector<double>& decay = arguments.list("decay");
    const std::vector<double>& weight = arguments.list("weight");
    if (decay.size() > kMaxTerms || decay.size() != weight.size()) {
      throw UsageError(arguments.key("decay"), " has ", counted(decay.size(), "value"), " and ",
                       arguments.key("weight"), " has ", weight.size(),
                       "; give both the same number, from 1 to ", kMaxTerms);
    }
    Deconvolve op{.state = builder.state(static_cast<int>(decay.size()))};
    double total = 1;
    for (std::size_t n = 0; n < decay.size(); ++n) {
      op.keep[n] = static_cast<float>(std::exp(-decay[n]));
      op.weight[n] = static_cast<float>(weight[n]);
      total += op.weight[n];
    }
    if (total <= 0) throw UsageError(arguments.key("weight"), ": the sum must be above -1");
    op.scale = static_cast<float>(1 / total);
    builder.point(op);
  }
};

}  // namespace tomoprep::stages
