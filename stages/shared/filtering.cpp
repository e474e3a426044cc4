#include "stages/shared/filtering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/spectrum.hpp"

namespace tomoprep::stages {

std::vector<double> gaussian_taps(double sigma) {
  const auto radius = static_cast<int>(std::floor((4.0 * static_cast<float>(sigma)) + 0.5));
  if (radius == 0) return {1};
  std::vector<double> taps;
  for (int k = -radius; k <= radius; ++k) taps.push_back(std::exp(-0.5 * k * k / (sigma * sigma)));
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;
  return taps;
}

LineFilter line_filter(Builder& builder, Size size, Axis axis, Border border,
                       std::vector<double> taps, const Retune& retune) {
  const auto tables = std::make_shared<LineTables>(taps, size.along(axis), border,
                                                   axis == Axis::x && builder.fuses());
  if (retune) {
    // Feeds are filled in order, so this empty feed recomputes the tables that the next ones copy.
    builder.feed<float>(0, [=, own = std::make_shared<std::vector<double>>(std::move(taps))](
                               const SweepInfo& sweep, int view, std::span<float>) {
      retune(sweep, view, *own);
      tables->take(*own);
    });
  }
  const auto table = [&]<class T>(std::vector<T> LineTables::* part) {
    if (!retune) return builder.table(*tables.*part);
    return builder.feed<T>((*tables.*part).size(), [=](const SweepInfo&, int, std::span<T> values) {
      std::ranges::copy(*tables.*part, values.begin());
    });
  };
  return {.axis = axis,
          .length = tables->length,
          .border = border,
          .reach = tables->reach,
          .spectrum = table(&LineTables::spectrum),
          .first_weights = table(&LineTables::first_weights),
          .last_weights = table(&LineTables::last_weights),
          .in_block = {tables->block_radix, table(&LineTables::block_spectrum),
                       builder.table(tables->block_twiddles)}};
}

void convolve(Builder& builder, Size size, const Taps& taps, Border border, int iterations) {
  std::vector<AccessPattern> patterns;
  Stencil stencil{.border = border};
  bool needs_stencil = false;
  for (const Axis axis : {Axis::x, Axis::y}) {
    const std::vector<double>& own = taps[index(axis)];
    const int radius = static_cast<int>(own.size() / 2);
    if (radius > Stencil::kMaxRadius) {
      stencil.taps[index(axis)][Stencil::kMaxRadius] = 1;
      patterns.emplace_back(line_filter(builder, size, axis, border, own));
      continue;
    }
    stencil.radius[index(axis)] = radius;
    std::ranges::transform(own, &stencil.taps[index(axis)][Stencil::kMaxRadius - radius],
                           [](double tap) { return static_cast<float>(tap); });
    needs_stencil = needs_stencil || own != std::vector{1.0};
  }
  if (needs_stencil) patterns.emplace_back(stencil);  // The axes commute.
  for (int done = 0; done < iterations; ++done) {
    for (const AccessPattern& pattern : patterns) builder.filter(pattern);
  }
}

Parameter border_parameter() {
  return {.name = "border",
          .form = Form::choice,
          .choices = {"reflect", "nearest", "zero"},
          .fallback = "reflect",
          .help = "What lies beyond the frame; reflect is d c b a | a b c d, repeated as needed"};
}

Parameter iterations_parameter() {
  return {.name = "iterations",
          .form = Form::integer,
          .range = {1, 100},
          .fallback = 1.0,
          .help = "How many times to apply the filter"};
}

Parameter sigma_parameter() {
  return {.name = "sigma",
          .form = Form::number_or_pair,
          .unit = "pixels",
          .range = {0, kMaxSide},
          .required = true,
          .help = "The Gaussian's standard deviation; 0 leaves an axis alone"};
}

}  // namespace tomoprep::stages
