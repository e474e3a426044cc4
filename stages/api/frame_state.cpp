#include "stages/api/frame_state.hpp"

#include <algorithm>
#include <utility>

namespace tomoprep {
namespace {

void follow(const Remap& remap, Geometry& geometry) {
  const std::array origin = {remap.x0, remap.y0};
  const std::array step = {remap.step_x, remap.step_y};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    // A bin's centre is half way across its pixels.
    const double centre = origin[axis] + (std::max(step[axis] - 1, 0) / 2.0);
    geometry.foot_px[axis] = 0 + ((geometry.foot_px[axis] - centre) / step[axis]);
    if (geometry.pixel_mm) (*geometry.pixel_mm)[axis] *= std::abs(step[axis]);
  }
  if (remap.transposes) {
    std::ranges::reverse(geometry.foot_px);
    if (geometry.pixel_mm) std::ranges::reverse(*geometry.pixel_mm);
    geometry.sweep_axis = other(geometry.sweep_axis);
  }
}

}  // namespace

PanelOf FrameState::panel() const {
  if (beam) return beam;
  return [panel = Panel{{}, calibration.bad_pixels}](int) -> const Panel& { return panel; };
}

void FrameState::change_counts(const CalibrationMaps::Change& change) {
  counts_are_changed = true;
  if (!per_count && !is_logarithmic(domain)) calibration.scale_count(change, size);
  if (later.dark) calibration.change_levels(change);
}

void FrameState::reshape(const Remap& remap, Builder& builder) {
  const auto move = [&] { builder.filter(Reshape{remap}); };
  const bool is_all_padding = excluded.lease == padding.lease;
  if (padding) padding = builder.branch(padding, move);
  if (excluded) excluded = is_all_padding ? padding : builder.branch(excluded, move);
  move();
  size = remap.size;
  remaps.push_back(remap);

  if ((geometry.sweep_axis == Axis::x ? remap.step_x : remap.step_y) < 0) {
    sweep_is_flipped = !sweep_is_flipped;
    for (double& angle : geometry.angles_deg) angle = 0 - angle;
    for (double& angle : geometry.detector_angles_deg) angle = 0 - angle;
  }
  follow(remap, geometry);

  calibration.change_levels([remap](const FloatFrame& map) { return remap(map); });
  calibration.bad_pixels = remap(calibration.bad_pixels);
  if (!beam) return;
  beam = remembered([remap, before = beam](int view) {
    const Panel& panel = before(view);
    return Panel{remap(panel.response), remap(panel.bad), remap(panel.outside), panel.dead,
                 panel.outside_pixels,  panel.bright,     panel.lit_median};
  });
}

}  // namespace tomoprep
