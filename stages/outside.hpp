#pragma once

// Pixels that show nothing of the object: padding, and those on which the flat shows no beam.

#include <algorithm>
#include <array>
#include <cstdint>

#include "stages/stage.hpp"

namespace tomoprep::stages {

/// 1 for a value within a range, else 0.
struct MarkRange {
  static constexpr bool kStandsAlone = true;
  float low = 0;
  float high = 0;

  template <class Run>
  TOMOPREP_PORTABLE void operator()(Run& run) const {
    for (int i = 0; i < run.size(); ++i) run[i] = run[i] >= low && run[i] <= high ? 1 : 0;
  }
};

/// Writes 1 on those pixels: the transmission of air in a frame, and a mark in a mask.
struct SetOutside {
  static constexpr bool kStandsAlone = true;
  Image padding;
  Table<std::uint8_t> unlit;
  int unlit_pitch = 0;  ///< 0 where there is no such table.

  template <class Run>
  TOMOPREP_PORTABLE void operator()(Run& run) const {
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
};

/// Comes before the first stage, while the frame still has the input's values.
inline void mark_padding(std::array<double, 2> range, Scene& scene, Builder& builder) {
  const auto [low, high] = std::ranges::minmax(range);
  const MarkRange mark{static_cast<float>(low), static_cast<float>(high)};
  scene.excluded = scene.padding = builder.branch(builder.keep(), [&] { builder.point(mark); });
  scene.has_padding_left = true;
}

/// For the pixels on which the flat shows no beam.
inline SetOutside set_unlit(const Scene& scene, Builder& builder) {
  const auto marks = [panel = scene.beam, size = scene.size](int view) {
    const Mask& outside = panel(view).outside;
    return outside.empty() ? Mask(size).pixels : outside.pixels;
  };
  return {{}, builder.table(scene.beam_varies, scene.size.pixels(), marks), scene.size.width};
}

/// Gives the transmission of air to what is outside and has not been replaced.
inline void clear_outside(Scene& scene, Builder& builder) {
  if (!scene.has_padding_left && (!scene.has_unlit_left || scene.unlit_is_air)) return;
  SetOutside clear = scene.has_unlit_left ? set_unlit(scene, builder) : SetOutside{};
  if (scene.has_padding_left) clear.padding = scene.padding;
  builder.point(clear);
  scene.has_padding_left = scene.has_unlit_left = false;
}

}  // namespace tomoprep::stages
