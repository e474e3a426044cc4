#pragma once

// Convolution, shared by the stages that filter.

#include <array>
#include <functional>
#include <vector>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

/// A separable filter's taps, 2 r + 1 for each axis: out[i] = sum over k of taps[k] in[i + k - r].
using Taps = std::array<std::vector<double>, 2>;

/// A sampled Gaussian of unit sum, cut off at 4 sigma as in SciPy.
std::vector<double> gaussian_taps(double sigma);

/// Taps that differ from view to view. They depend on one number, the view's `setting`.
struct TapsByView {
  std::function<double(const SweepInfo&, int view)> setting;
  /// Overwrites the plain taps with others of the same symmetry.
  std::function<void(double setting, std::span<double> taps)> fill;
};

LineFilter line_filter(Builder& builder, Size size, Axis axis, Border border,
                       const std::vector<double>& taps, const TapsByView& by_view = {});

/// Filters along rows and columns, `iterations` times. Short filters run as stencils, and long
/// ones by FFT, whose cost does not grow with the number of taps.
void convolve(Builder& builder, Size size, const Taps& taps, Border border, int iterations = 1);

Parameter border_parameter();
Parameter iterations_parameter();
Parameter sigma_parameter();

}  // namespace tomoprep::stages
