#pragma once

// Pixels that show nothing of the object: padding, and those on which the flat shows no beam.

#include <algorithm>
#include <array>
#include <cstdint>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

/// Writes 1 where the value is within [low, high], and 0 elsewhere.
struct MarkRange {
  static constexpr bool kStandsAlone = true;
  float low = 0;
  float high = 0;

  template <class PixelRun>
  TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
    for (int i = 0; i < run.size(); ++i) run[i] = run[i] >= low && run[i] <= high ? 1 : 0;
  }

  bool operator==(const MarkRange&) const = default;
};

/// Writes 1 on padding and unlit pixels: the transmission of air in a frame, or a mark in a mask.
struct SetOutside {
  static constexpr bool kStandsAlone = true;
  PassImage padding;
  Table<std::uint8_t> unlit;
  int unlit_pitch = 0;  ///< The row pitch of `unlit`. 0 if there is no such table.

  template <class PixelRun>
  TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
    const auto is_unlit = [&](int i) {
      return run.x + i < unlit_pitch && run.at(unlit)[(run.y * unlit_pitch) + run.x + i] != 0;
    };
    const auto is_padding = [&](int i) {
      return padding && *run.memory.at(padding, run.x + i, run.y) != 0;
    };
    // The host counts the unlit pixels, which are the same in every view.
    run.count_if(Counter::outside, [&](int i) { return is_padding(i) && !is_unlit(i); });
    for (int i = 0; i < run.size(); ++i) run[i] = is_padding(i) || is_unlit(i) ? 1 : run[i];
  }

  bool operator==(const SetOutside&) const = default;
};

/// Masks the input's padding: the values within `range`. It must come before the first stage, while
/// the frame still has the input's values.
inline void mark_padding(std::array<double, 2> range, FrameState& state, Builder& builder) {
  const auto [low, high] = std::ranges::minmax(range);
  const MarkRange mark{static_cast<float>(low), static_cast<float>(high)};
  state.excluded = state.padding = builder.branch(builder.keep(), [&] { builder.point(mark); });
  state.has_padding_left = true;
}

/// Makes the operation that writes 1 on the pixels where the flat shows no beam.
inline SetOutside set_unlit(const FrameState& state, Builder& builder) {
  const auto marks = [panel = state.beam, size = state.size](int view) {
    const Mask& outside = panel(view).outside;
    return outside.empty() ? Mask(size).pixels : outside.pixels;
  };
  return {{}, builder.table(state.beam_varies, state.size.pixels(), marks), state.size.width};
}

/// Gives the transmission of air to the padding and unlit pixels that no stage has replaced.
inline void clear_outside(FrameState& state, Builder& builder) {
  if (!state.has_padding_left && (!state.has_unlit_left || state.unlit_is_air)) return;
  SetOutside clear = state.has_unlit_left ? set_unlit(state, builder) : SetOutside{};
  if (state.has_padding_left) clear.padding = state.padding;
  builder.point(clear);
  state.has_padding_left = state.has_unlit_left = false;
}

}  // namespace tomoprep::stages
