#pragma once

#include <optional>
#include <span>

#include "kernels/access_patterns.hpp"

namespace tomoprep {

/// The error allowed in a filter's response at a frequency where it should be H: `relative` |H| +
/// `absolute`.
struct Allowance {
  double relative = 0;
  double absolute = 0;
};

/// Fits a RecursiveFilter to the taps h[0] to h[kMaxLength], of which the last stands for the sum
/// of all further ones. Returns nothing if the response is off by more than `allowed` at any
/// frequency, as it is for taps that ring.
std::optional<RecursiveFilter> fit_recursive(std::span<const double> taps, Allowance allowed,
                                             Axis axis, bool keeps_ends);

}  // namespace tomoprep
