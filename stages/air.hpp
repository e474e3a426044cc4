#pragma once

// The level of the unattenuated beam, for the stages that divide by it.

#include <limits>

#include "stages/stage.hpp"

namespace tomoprep::stages {

struct DivideByAir {
  PerView<float> scale;
  bool is_flat = false;  ///< With no level at all, the frame is then dead and not unchanged.

  template <class Run>
  TOMOPREP_PORTABLE void operator()(Run& run) const {
    const float factor = *run.at(scale);
    if (factor > 0) {
      for (int i = 0; i < run.size(); ++i) run[i] *= factor;
    } else if (is_flat) {
      for (int i = 0; i < run.size(); ++i) run[i] = 1;
    }
  }
};

/// Looks for the air in `region`, and gives 1 over each view's level. A peak from `clipped_level`
/// up is saturated.
inline PerView<float> find_air(Rect region, Scene& scene, Builder& builder,
                               float clipped_level = std::numeric_limits<float>::infinity()) {
  const bool is_of_counts = !scene.per_count;
  const FindPeak find{
      .region = region,
      .excluded = scene.excluded,
      .histogram = builder.per_view<Histogram>(1),
      .found = builder.per_view<FindPeak::Found>(1),
      .history = builder.carried<FindPeak::History>(),
      .scale = builder.per_view<float>(1),
      .floor = builder.per_view<float>(1),
      .search = scene.notes.air_searches++,
      .follows_mas = scene.follows_mas,
      .frame_clips = !scene.counts_are_changed,
      .image_clips = !scene.counts_are_changed && is_of_counts,
      .saturation = static_cast<float>(scene.saturation),
      .clipped_level = builder.constant(clipped_level),
      .half_count = builder.constant(static_cast<float>(scene.calibration.count / 2)),
      .least_floor = Scene::kLeastFloor};
  builder.probe(find);
  scene.follows_mas = false;
  if (is_of_counts) {
    scene.per_count = find.scale.as_table();
    if (scene.input_is_integer) scene.floor = find.floor.as_table();
  }
  return find.scale;
}

}  // namespace tomoprep::stages
