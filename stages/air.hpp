#pragma once

// The level of the unattenuated beam, for the stages that divide by it.

#include <limits>

#include "stages/stage.hpp"

namespace tomoprep::stages {

inline PerView<Peak> find_air(Rect region, const Scene& scene, Builder& builder) {
  const auto peak = builder.per_view<Peak>(1);
  builder.probe(FindPeak{region, scene.excluded, builder.per_view<Histogram>(1), peak});
  return peak;
}

struct DivideByAir {
  PerView<Peak> air;
  float saturated = std::numeric_limits<float>::infinity();  ///< From this level up.
  bool is_flat = false;  ///< With no level at all, the frame is then dead and not unchanged.

  template <class Run>
  TOMOPREP_PORTABLE void operator()(Run& run) const {
    const Peak peak = *run.at(air);
    if (run.x == 0 && run.y == 0) {
      run.count_if(Counter::no_air, [&](int i) { return i == 0 && !peak.clear; });
      run.count_if(Counter::air_saturated,
                   [&](int i) { return i == 0 && peak.level >= saturated; });
    }
    const bool is_dead = is_flat && peak.level == 0;
    const float scale = peak.level > 0 ? 1 / peak.level : 1;
    for (int i = 0; i < run.size(); ++i) run[i] = is_dead ? 1 : run[i] * scale;
  }
};

}  // namespace tomoprep::stages
