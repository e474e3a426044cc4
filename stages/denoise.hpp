#pragma once

#include <cmath>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Denoise {
  static StageInfo info() {
    return {.type = "denoise",
            .summary = "Lowers the noise to that of a higher dose",
            .details =
                "With x = I - D at the panel's mean gain, the variance is a x + s^2. The transform "
                "g = (2 / a) sqrt(max(0, a x + 3 a^2 / 8 + s^2)) has unit variance. G is the mean "
                "of g over the 7x7 around a pixel i, with a reflected border and the weights "
                "exp(-max(0, m - 2)), where m is the 3x3 mean of (g[i] - g[j])^2. With G at least "
                "r = sqrt(1.5), the estimate is y = a max(0, G^2 / 4 + r / (4 G) - 11 / (8 G^2) + "
                "5 r / (8 G^3) - 1 / 8 - s^2 / a^2). The result is L x + (1 - L) y, with L = "
                "sqrt((a y / K + s^2 / K^2) / (a y + s^2)). A clear speck keeps its depth; a faint "
                "one fades with the noise. It goes after flat_field and before normalize, and "
                "allows for an earlier bin. No preset has it.",
            .parameters = {{.name = "dose_factor",
                            .range = {.low = 1},
                            .fallback = 2.0,
                            .help = "K: the result has the noise of this many times the dose"},
                           {.name = "counts_per_photon",
                            .unit = "counts",
                            .range = {.low = 1e-6, .high = 1e6},
                            .help = "a. Default: the calibration's"},
                           {.name = "read_noise",
                            .unit = "counts",
                            .range = {.low = 0, .high = 1e6},
                            .help = "s. Default: the calibration's, else 0"}},
            .needs_linear_input = "its noise model is that of counts",
            .rank = Rank::denoise};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    if (!state.per_count || state.is_rescaled) {
      throw UsageError("denoise needs to know what one count is, so it must come after flat_field ",
                       "and before normalize, in the same run");
    }
    const CalibrationMaps& maps = state.calibration;
    const auto own = [&](const char* name, double fallback) -> double {
      return arguments.has(name) ? arguments.real(name) : fallback;
    };
    const double photon =
        own("counts_per_photon", maps.flat_is_pending ? 1 : maps.noise.counts_per_photon);
    if (!(photon > 0)) {
      throw UsageError("denoise needs the panel's counts for each photon; give two or more flats ",
                       "that differ by their noise, or set ", arguments.key("counts_per_photon"));
    }
    // A bin is the mean of its pixels, so each of its photons counts for less.
    double pooled = 1;
    for (const Remap& remap : state.remaps) pooled *= std::abs(remap.step_x * remap.step_y);
    const double read = own("read_noise", maps.noise.read_noise) / photon;
    // Beyond this the transform's offset swamps the signal in float32.
    constexpr double kMostReadPhotons = 50;
    if (read > kMostReadPhotons) {
      throw UsageError("denoise is for panels whose read noise is at most ", kMostReadPhotons,
                       " photons, not ", static_cast<float>(read),
                       "; check counts_per_photon and read_noise");
    }
    builder.filter(NonLocalMeans{
        builder.constant(NonLocalMeans::Noise{static_cast<float>(photon / pooled),
                                              static_cast<float>(pooled * read * read)}),
        *state.per_count, arguments.real("dose_factor")});
  }
};

}  // namespace tomoprep::stages
