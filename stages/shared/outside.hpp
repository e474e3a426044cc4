#pragma once

// Pixels that show nothing of the object: padding, and those on which the flat shows no beam.

#include <algorithm>
#include <array>
#include <cstdint>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

/// Gives padding and unlit pixels the transmission of air. The unlit ones are the mask's `bytes`.
struct SetOutside {
  static constexpr bool kStaysRolled = true;

  PixelMask mask;

  template <class PixelRun>
  TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
    mask.in_words(run, [&](int first, int count, std::uint32_t outside) {
      if (outside == 0) return;
      // The host counts the unlit pixels, which are the same in every view.
      const std::uint32_t unlit = mask.in_bytes(run.memory, run.x + first, run.y, count);
      run.add(Counter::outside, count_ones(outside & ~unlit));
      for (int i = 0; i < count; ++i) run[first + i] = (outside >> i & 1) != 0 ? 1 : run[first + i];
    });
  }

  bool operator==(const SetOutside&) const = default;
};

/// Masks the input's padding: the samples of `type` within `range`. It must come before the first
/// stage.
inline void mark_padding(std::array<double, 2> range, DType type, FrameState& state) {
  const auto [low, high] = std::ranges::minmax(range);
  state.excluded = state.padding = {{.samples = {static_cast<float>(low), static_cast<float>(high)},
                                     .width = state.size.width,
                                     .sample_type = type,
                                     .has_samples = true}};
  state.has_padding_left = true;
}

/// Adds to a mask the pixels on which the flat shows no beam.
inline void add_unlit(KeptMask& mask, const FrameState& state, Builder& builder) {
  const auto marks = [panel = state.beam, size = state.size](int view) {
    const Mask& outside = panel(view).outside;
    return outside.empty() ? Mask(size).pixels : outside.pixels;
  };
  if (mask.has_bytes) mask = drawn(mask, builder);
  mask.bytes = builder.table(state.beam_varies, state.size.pixels(), marks);
  mask.width = state.size.width;
  mask.has_bytes = true;
}

/// Adds to a mask the pixels beyond the extents of the lines along the sweep axis.
inline void add_beyond(KeptMask& mask, PerView<Extent> extents, const FrameState& state,
                       Builder& builder) {
  if (mask.has_extents) mask = drawn(mask, builder);
  mask.extents = extents;
  mask.axis = state.geometry.sweep_axis;
  mask.width = state.size.width;
  mask.has_extents = true;
}

/// Gives the transmission of air to the padding and unlit pixels that no stage has replaced.
inline void clear_outside(FrameState& state, Builder& builder) {
  if (!state.has_padding_left && (!state.has_unlit_left || state.unlit_is_air)) return;
  KeptMask left = state.has_padding_left ? state.padding : KeptMask{};
  if (state.has_unlit_left) add_unlit(left, state, builder);
  builder.point(SetOutside{left});
  state.has_padding_left = state.has_unlit_left = false;
}

}  // namespace tomoprep::stages
