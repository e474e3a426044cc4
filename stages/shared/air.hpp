#pragma once

// The level of the unattenuated beam, for the stages that divide by it.

#include <limits>

#include "stages/api/stage.hpp"

namespace tomoprep::stages {

struct DivideByAir {
  PerView<float> scale;
  /// Whether the air level stands in for a flat. A frame with no level then becomes 1, like a dead
  /// pixel, instead of passing unchanged.
  bool is_flat = false;

  template <class PixelRun>
  TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
    const float factor = run.read_one(scale.as_table());
    if (factor > 0) {
      for (int i = 0; i < run.size(); ++i) run[i] *= factor;
    } else if (is_flat) {
      for (int i = 0; i < run.size(); ++i) run[i] = 1;
    }
  }

  bool operator==(const DivideByAir&) const = default;
};

/// Plans a search for the air level in `region`, and returns each view's reciprocal level. A
/// histogram peak at or above `clipped_level` is saturated.
inline PerView<float> find_air(Rect region, FrameState& state, Builder& builder,
                               float clipped_level = std::numeric_limits<float>::infinity()) {
  const bool is_of_counts = !state.per_count;
  const HistogramSearch find{
      .region = region,
      .excluded = state.excluded,
      .histogram = builder.per_view<Histogram>(1),
      .found = builder.per_view<HistogramSearch::Found>(1),
      .history = builder.carried<HistogramSearch::History>(),
      .scale = builder.per_view<float>(1),
      .floor = builder.per_view<float>(1),
      .search = state.notes.air_searches++,
      .follows_mas = state.follows_mas,
      .frame_clips = !state.counts_are_changed,
      .image_clips = !state.counts_are_changed && is_of_counts,
      .saturation = static_cast<float>(state.saturation),
      .clipped_level = builder.constant(clipped_level),
      .half_count = builder.constant(static_cast<float>(state.calibration.count / 2)),
      .least_floor = FrameState::kLeastFloor};
  builder.probe(find);
  state.follows_mas = false;
  if (is_of_counts) {
    state.per_count = find.scale.as_table();
    if (state.input_is_integer) state.floor = find.floor.as_table();
  }
  return find.scale;
}

}  // namespace tomoprep::stages
