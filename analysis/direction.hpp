#pragma once

#include <optional>
#include <span>

#include "data/frame_source.hpp"

namespace tomoprep {

/// How the shadows move from view to view.
struct ShadowMotion {
  Axis axis = Axis::x;
  /// Whether they move towards growing index as the angle grows; without angles, as the views go
  /// on.
  bool is_forward = false;
};

struct DirectionSearch {
  std::span<const double> angles_deg{};  ///< One for each view, or none.
  double pitch_mm = 0;                   ///< 0 if it is not known.
  bool is_logarithmic = false;
};

/// Correlates a few neighbouring views. The result is empty unless the evidence is clear: 5 views
/// or more, a peak 10 deviations above the correlation's own scatter, and most pairs agreeing.
std::optional<ShadowMotion> find_shadow_motion(const FrameSource& views,
                                               const DirectionSearch& search);

}  // namespace tomoprep
