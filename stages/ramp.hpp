#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/recursive_fit.hpp"
#include "stages/shared/circular_scan.hpp"
#include "stages/shared/filtering.hpp"

namespace tomoprep::stages {

struct Ramp {
  enum class Window : std::uint8_t { ram_lak, shepp_logan, cosine, hamming, hann };

  static constexpr double kPi = std::numbers::pi;
  static constexpr int kLongest = RecursiveFilter::kMaxLength;

  static StageInfo info() {
    return {.type = "ramp",
            .summary = "Applies the ramp filter of filtered backprojection",
            .details =
                "out[i] = sum over j of p[j] h[i - j], where h[n] is the integral of |f| W(|f| / "
                "fc) cos(2 pi f n) over |f| <= fc = cutoff / 2, divided by the pitch in mm (1 "
                "without one). The taps are exact, so the result does not depend on the FFT's "
                "length. W(q) is 1 for ram_lak, sin(pi q / 2) / (pi q / 2) for shepp_logan, cos(pi "
                "q / 2) for cosine, 0.54 + 0.46 cos(pi q) for hamming and (1 + cos(pi q)) / 2 for "
                "hann. With slice_cutoff = B, W gains the factor (1 + cos(pi s)) / 2 for s < 1 and "
                "0 beyond, where s = |f tan(angle)| / (B / 2).",
            .parameters = {{.name = "window",
                            .form = Form::choice,
                            .choices = {"ram_lak", "shepp_logan", "cosine", "hamming", "hann"},
                            .fallback = "ram_lak",
                            .help = "The apodisation W"},
                           {.name = "cutoff",
                            .unit = "of Nyquist",
                            .range = {.low = 0, .high = 1, .excludes_low = true},
                            .fallback = 1.0,
                            .help = "The highest frequency that passes"},
                           {.name = "pad",
                            .form = Form::choice,
                            .choices = {"edge", "zero"},
                            .fallback = "edge",
                            .help = "Beyond its ends a line keeps its end values, or is 0"},
                           axis_parameter({}, "The axis to filter along. Default: the sweep axis"),
                           {.name = "slice_cutoff",
                            .unit = "of Nyquist",
                            .range = kPositive,
                            .help = "B, which evens out the slice thickness. Default: off"}},
            .result = Domain::filtered,
            .rank = Rank::ramp};
  }

  /// The integral of q W(q) cos(z q) over q from 0 to `top`.
  static double windowed_integral(Window window, double z, double top) {
    const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(t) / t; };
    // The integrals of sin(t q) and of q cos(t q), in forms that do not cancel near t = 0.
    const auto of_sine = [&](double t) {
      return top * top * t / 2 * std::pow(sinc(t * top / 2), 2);
    };
    const auto of_ramp = [&](double t) {
      return top * top * (sinc(t * top) - (std::pow(sinc(t * top / 2), 2) / 2));
    };
    const auto times_cosine = [&](double w) { return (of_ramp(z + w) + of_ramp(z - w)) / 2; };
    switch (window) {
      case Window::shepp_logan: return (of_sine((kPi / 2) + z) + of_sine((kPi / 2) - z)) / kPi;
      case Window::cosine: return times_cosine(kPi / 2);
      case Window::hamming: return (0.54 * of_ramp(z)) + (0.46 * times_cosine(kPi));
      case Window::hann: return (of_ramp(z) + times_cosine(kPi)) / 2;
      default: return of_ramp(z);
    }
  }

  /// Fills in the taps h[n] for |n| < samples, where `h` has 2 samples + 1 values. The outermost
  /// pair, at n = +-samples, stands for all further taps: they all fall beyond the line, and since
  /// h sums to 0 their total is known. The slice-thickness filter has s = slope * q.
  static void fill_taps(Window window, double cutoff, double slope, double pitch,
                        std::span<double> h) {
    const auto samples = static_cast<int>(h.size() / 2);
    double rest = 0;
    for (int n = 0; n < samples; ++n) {
      const double z = kPi * cutoff * n;
      const auto at = [&](double shift) {
        return windowed_integral(window, z + shift, 1 / std::max(1.0, slope));
      };
      const double integral =
          slope == 0 ? at(0) : (at(0) / 2) + ((at(kPi * slope) + at(-kPi * slope)) / 4);
      const double tap = cutoff * cutoff / (2 * pitch) * integral;
      h[samples - n] = h[samples + n] = tap;
      rest -= n == 0 ? tap / 2 : tap;
    }
    h.front() = h.back() = rest;
  }

  static void plan(const Arguments& arguments, FrameState& state, Builder& builder) {
    const Geometry& geometry = state.geometry;
    const Axis axis = arguments.has("axis") ? arguments.choice<Axis>("axis") : geometry.sweep_axis;
    const auto window = arguments.choice<Window>("window");
    const double cutoff = arguments.real("cutoff");
    const double pitch = geometry.pixel_mm ? geometry.pitch(axis, "ramp") : 1;
    const bool evens_slices = arguments.has("slice_cutoff");
    advise_on_redundancy(state, builder);
    builder.require([](const SweepInfo& sweep) {
      constexpr double kMostSkewDeg = 5;
      if (sweep.geometry.sweep_skew_deg <= kMostSkewDeg) return;
      throw UsageError("ramp filters along an image axis, but the sources of geometry.poses run ",
                       std::round(10 * sweep.geometry.sweep_skew_deg) / 10,
                       " degrees off it, where ", kMostSkewDeg,
                       " are allowed; turn the detector, or use the preset line-integrals");
    });
    const auto plain_taps = [&](std::size_t samples) {
      std::vector<double> h((2 * samples) + 1);
      fill_taps(window, cutoff, 0, pitch, h);
      return h;
    };
    const Border border = arguments.text("pad") == "edge" ? Border::nearest : Border::zero;
    if (builder.fuses() && !evens_slices && state.size.along(axis) <= kLongest) {
      const std::vector<double> h = plain_taps(kLongest);
      // The fit may use this share of the stage's tolerance at any frequency; the rest is for
      // rounding.
      constexpr double kShare = 2.0 / 3;
      const auto fit = fit_recursive(std::span(h).subspan(kLongest),
                                     {kShare * 1e-4, kShare * 1e-6 / (2 * pitch)}, axis,
                                     border == Border::nearest);
      if (fit) return builder.filter(*fit);
    }
    TapsByView by_angle;
    if (evens_slices) {
      builder.require([](const SweepInfo& sweep) {
        static_cast<void>(sweep.geometry.angles("ramp.slice_cutoff"));
      });
      by_angle.setting = [=, slice = arguments.real("slice_cutoff")](const SweepInfo& sweep,
                                                                     int view) {
        return cutoff * std::abs(std::tan(radians(sweep.geometry.angles_deg[view]))) / slice;
      };
      by_angle.fill = [=](double slope, std::span<double> h) {
        fill_taps(window, cutoff, slope, pitch, h);
      };
    }
    builder.filter(line_filter(builder, state.size, axis, border,
                               plain_taps(state.size.along(axis)), by_angle));
  }
};

}  // namespace tomoprep::stages
