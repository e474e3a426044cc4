#pragma once

// Convolutions, for the stages that are made of them.

#include <array>
#include <functional>
#include <vector>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

/// An odd number of them, for each axis: out[i] = sum over k of taps[k] in[i + k - r].
using Taps = std::array<std::vector<double>, 2>;

/// Sampled taps of unit sum, out to 4 sigma as in SciPy.
std::vector<double> gaussian_taps(double sigma);

/// Replaces taps by a view's own, of the same symmetry.
using Retune = std::function<void(const SweepInfo&, int view, std::span<double> taps)>;

LineFilter line_filter(Builder& builder, Size size, Axis axis, Border border,
                       std::vector<double> taps, const Retune& retune = {});

/// Filters along rows and then along columns, `iterations` times. Short taps run as a stencil and
/// long ones by FFT, whose cost does not grow with them.
void convolve(Builder& builder, Size size, const Taps& taps, Border border, int iterations = 1);

Parameter border_parameter();
Parameter iterations_parameter();
Parameter sigma_parameter();

}  // namespace tomoprep::stages
