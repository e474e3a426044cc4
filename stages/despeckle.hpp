#pragma once

#include <cmath>
#include <limits>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct Despeckle {
  static StageInfo info() {
    return {
        .type = "despeckle",
        .summary = "Removes stray hits",
        .details =
            "With m the median of the window around a pixel, x becomes m where |x - m| > "
            "threshold |m|. With no threshold given, it is 0.1, and x must also be 5 deviations of "
            "the photon and read noise from m, so that the noise of thick parts is left alone. "
            "That noise is what the darks and flats show; else that of one photon a count, for "
            "integer input. The frame is extended by its nearest values. A threshold of 0 with "
            "the mode both is a plain median.",
        .parameters =
            {{.name = "size",
              .form = Form::integer,
              .unit = "pixels",
              .range = {3, 5},
              .fallback = 3.0,
              .help = "The window's side: 3 or 5"},
             {.name = "threshold",
              .range = kNotNegative,
              .help = "How far from the median a pixel may lie, as a fraction of it. Default: 0.1, "
                      "and beyond the noise"},
             {.name = "mode",
              .form = Form::choice,
              .choices = {"bright", "dark", "both"},
              .fallback = "bright",
              .help = "Which outliers to replace. Before log, a calcification is a dark one"}},
        .rank = Rank::despeckle};
  }

  /// The noise threshold in counts: the square of five standard deviations of the photon and read
  /// noise.
  static MedianFilter::Noise noise_of(const FrameState& state) {
    const double assumed = state.input_is_integer ? state.calibration.count : 0;
    const NoiseModel& known = state.calibration.noise;
    const double per_photon = known.counts_per_photon > 0 ? known.counts_per_photon : assumed;
    return {static_cast<float>(25 * per_photon),
            static_cast<float>(25 * std::pow(known.read_noise, 2))};
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const int size = arguments.integer("size");
    if (size == 4) throw UsageError(arguments.key("size"), ": must be 3 or 5, not 4");
    const bool is_given = arguments.has("threshold");
    const float threshold = is_given ? arguments.real("threshold") : 0.1F;
    const auto limit = [&](const char* exempting_mode) {
      return arguments.text("mode") == exempting_mode ? std::numeric_limits<float>::infinity()
                                                      : threshold;
    };
    const bool knows_noise = !is_given && !is_logarithmic(state.domain);
    builder.filter(MedianFilter{
        .radius = size / 2,
        .above = limit("dark"),
        .below = limit("bright"),
        .noise = builder.constant(knows_noise ? noise_of(state) : MedianFilter::Noise{}),
        .per_count = state.per_count ? *state.per_count : builder.constant(1.0F)});
  }
};

}  // namespace tomoprep::stages
