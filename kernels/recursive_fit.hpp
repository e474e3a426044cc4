#pragma once

#include <optional>
#include <span>

#include "kernels/access_patterns.hpp"

namespace tomoprep {

/// How far a filter's response may be off at a frequency where it should be H.
struct Allowance {
  double relative = 0;  ///< Times |H|.
  double absolute = 0;
};

/// The RecursiveFilter that comes closest to the taps h[0] to h[kMaxLength], of which the last
/// stands for the sum of all further ones. None if its response is off by more than allowed at any
/// frequency, as it is for taps that ring.
std::optional<RecursiveFilter> fit_recursive(std::span<const double> taps, Allowance allowed,
                                             Axis axis, bool keeps_ends);

}  // namespace tomoprep
