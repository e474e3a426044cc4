#pragma once

// The checks on pixels as they enter and leave a pass.

#include <cstdint>
#include <type_traits>

#include "data/dtype.hpp"
#include "kernels/portable.hpp"
#include "kernels/view.hpp"

namespace tomoprep {

/// Calls `use` with a value of the C++ type that matches `type`, which must be a working_type().
template <class Use>
constexpr void with_sample_type(DType type, Use use) {
  if (type == DType::uint16) return use(std::uint16_t{});
  if (type == DType::float32) return use(float{});
  if (type == DType::int16) return use(std::int16_t{});
  use(std::uint8_t{});
}

/// Reads non-finite samples of type T as 0, and counts them and the saturated ones.
template <class T, class PixelRun>
TOMOPREP_PORTABLE void check_input(PixelRun& run, float saturation) {
  if constexpr (std::is_floating_point_v<T>) {
    if (run.count_if(Counter::non_finite, [&](int i) { return !is_finite(run[i]); })) {
      for (int i = 0; i < run.size(); ++i) run[i] = is_finite(run[i]) ? run[i] : 0;
    }
  }
  run.count_if(Counter::saturated, [&](int i) { return run[i] >= saturation; });
}

/// Returns the largest finite value of an output type.
constexpr float largest_of(DType type) { return type == DType::float16 ? 65504 : kLargestFloat; }

/// Clamps results that have overflowed, and counts them.
template <class PixelRun>
TOMOPREP_PORTABLE void check_output(PixelRun& run, float largest) {
  if (run.count_if(Counter::overflowed, [&](int i) { return !(absolute(run[i]) <= largest); })) {
    for (int i = 0; i < run.size(); ++i) run[i] = made_finite(run[i], largest);
  }
}

}  // namespace tomoprep
