#include "stages/api/frame_state.hpp"

#include <algorithm>
#include <utility>

namespace tomoprep {

KeptMask drawn(const KeptMask& mask, Builder& builder, const Remap* remap) {
  const bool is_drawn = mask.image && !mask.has_bytes && !mask.has_extents;
  const KeptImage image =
      builder.branch(is_drawn ? KeptImage{mask.image, mask.lease} : KeptImage{}, [&] {
        if (!is_drawn) builder.point(DrawMask{mask});
        if (remap != nullptr) builder.filter(Reshape{*remap});
      });
  return {{.image = image, .width = remap != nullptr ? remap->size.width : mask.width},
          image.lease};
}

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
  const bool is_all_padding = static_cast<const PixelMask&>(excluded) == padding;
  if (padding) padding = drawn(padding, builder, &remap);
  if (excluded) excluded = is_all_padding ? padding : drawn(excluded, builder, &remap);
  builder.filter(Reshape{remap});
  size = remap.size;
  remaps.push_back(remap);

  const bool is_along_x = geometry.sweep_axis == Axis::x;
  if ((is_along_x ? remap.step_x : remap.step_y) < 0) sweep_is_flipped = !sweep_is_flipped;
  if ((is_along_x ? remap.step_y : remap.step_x) < 0) across_is_flipped = !across_is_flipped;
  geometry.follow(remap);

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
