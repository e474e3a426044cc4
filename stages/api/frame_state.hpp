#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "data/calibration.hpp"
#include "data/domain.hpp"
#include "data/geometry.hpp"
#include "data/panel.hpp"
#include "data/remap.hpp"
#include "stages/api/builder.hpp"

namespace tomoprep {

/// The inputs that a stage reads besides the frames. Only those are loaded or computed for it.
struct Needs {
  /// A stack that one of the stage's parameters names.
  struct Stack {
    std::string path;
    int frames = 1;
  };

  bool dark = false;
  bool flat = false;           ///< The flats' mean, or the air level in its place.
  bool flat_per_view = false;  ///< A flat for each view: flat k for view k.
  bool defect_map = false;
  bool mas = false;             ///< Each view's exposure, which its parameter `mas` lists.
  bool exclusion_mask = false;  ///< The pixels that stay out of statistics.
  std::vector<Stack> stacks{};

  Needs& operator+=(const Needs& more) {
    for (const auto need : {&Needs::dark, &Needs::flat, &Needs::flat_per_view, &Needs::defect_map,
                            &Needs::mas, &Needs::exclusion_mask})
      this->*need = this->*need || more.*need;
    stacks.insert(stacks.end(), more.stacks.begin(), more.stacks.end());
    return *this;
  }
};

/// Counts of defective detector pixels. With a flat for each view, each is the maximum over the
/// views.
struct DefectCounts {
  std::size_t dead = 0;
  std::size_t repaired = 0;
  std::size_t unrepaired = 0;
};

/// What the stages tell the host, so that it can interpret the kernels' counters.
struct StageNotes {
  /// The number of pixels in each view that are outside because the flat shows no beam there. No
  /// kernel counts them, so the host adds them.
  std::size_t unlit_pixels = 0;
  /// The frame's pixel count at the stage `field`. 0 without that stage.
  std::size_t field_pixels = 0;
  Size log_size;  ///< The frame's size at the stage `log`. Empty without that stage.
  int air_searches = 0;
  std::vector<float>
      flat_levels;  ///< The median response of each view's flat, if each has its own.
  /// The default floor of `log` that the flat gives, if all views have the same one.
  std::optional<float> log_floor;
};

/// Returns a view's Panel. The reference is valid until the next call for another view.
using PanelOf = std::function<const Panel&(int view)>;

/// A mask, with a lease on its image.
struct KeptMask : PixelMask {
  std::shared_ptr<void> lease{};
};

/// Writes 1 on a mask's pixels, and 0 elsewhere.
struct DrawMask {
  static constexpr bool kStandsAlone = true;
  PixelMask mask;

  template <class PixelRun>
  TOMOPREP_PORTABLE void operator()(PixelRun& run) const {
    mask.draw(run, run);
  }

  bool operator==(const DrawMask&) const = default;
};

/// Returns the same pixels as an image alone, moved by `remap` if that is not null.
KeptMask drawn(const KeptMask& mask, Builder& builder, const Remap* remap = nullptr);

/// What is known of the frames at one point of the stage list. Each stage brings it up to date.
struct FrameState {
  static constexpr float kLeastFloor = 1e-5F;

  Size size;
  int views = 0;  ///< The number of views, to be used only for counting flats: see Builder.
  Domain domain = Domain::unknown;
  double saturation = 0;
  Geometry geometry;
  CalibrationMaps calibration;
  Needs later;              ///< What the stages after the current one need.
  CustomFunction function;  ///< What the caller has bound to the current stage, if anything.
  StageNotes notes;

  /// Whether `flat_field` has rounded the values to float32, which makes the hardware logarithm's
  /// error of 2e-7 harmless.
  bool allows_fast_log = false;
  bool input_is_integer = false;
  /// Whether a curve has changed the counts, so that the greatest need not be the brightest.
  bool counts_are_changed = false;
  bool follows_mas = true;        ///< The values still scale with each view's exposure.
  bool counts_rays_once = false;  ///< Redundant rays have been weighted.
  bool sweep_is_flipped = false;
  bool across_is_flipped = false;  ///< The axis across the sweep has been reversed.
  bool is_open = false;  ///< The sweeps are yet to come, and may bring poses of their own.
  bool makes_slices = false;
  /// The size of one input count, once the frames have been divided by a flat or by the air level.
  std::optional<Table<float>> per_count;
  /// The default floor of `log`: half a count, and at least kLeastFloor. Set only for integer
  /// input.
  std::optional<Table<float>> floor;
  bool is_rescaled = false;  ///< `normalize` has changed the size of a count.

  /// Each view's Panel, once a flat has been applied. All views share one unless `beam_varies`.
  PanelOf beam;
  bool beam_varies = false;
  int repair_radius = 8;  ///< How far a repair looks for good pixels.
  /// If not 0, the repair tables' capacity is rounded up to a multiple of this, so that another
  /// defect map gets the same passes.
  std::size_t repair_step = 0;
  DefectCounts defects;

  Size detector_size;
  std::vector<Remap> remaps;  ///< The remaps that lead from the detector's grid to the frame's.

  KeptMask padding;  ///< Where the input is padding, not image.
  /// The pixels that stay out of statistics. Kept up only if a later stage needs it.
  KeptMask excluded;
  bool has_padding_left = false;  ///< No stage has replaced the padding yet.
  bool has_unlit_left = false;    ///< No stage has replaced the flat's unlit pixels yet.
  bool unlit_is_air = false;      ///< The unlit pixels still hold the 1 from `flat_field`.

  /// Returns `beam` or, before any flat, a Panel that holds only the user's bad pixels.
  [[nodiscard]] PanelOf panel() const;

  /// The stack that a stage has declared among its needs.
  [[nodiscard]] const std::vector<FloatFrame>& stack(const std::string& path) const {
    return *calibration.images.at(path);
  }

  /// Records that a stage applies the pointwise curve `change` to the counts, and passes the dark
  /// and the flat of a later `flat_field` through it.
  void change_counts(const CalibrationMaps::Change& change);

  /// Moves the frame's pixels, and the maps, the masks and the geometry with them.
  void reshape(const Remap& remap, Builder& builder);
};

}  // namespace tomoprep
