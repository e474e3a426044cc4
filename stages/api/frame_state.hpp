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

/// What a stage reads beside the frames. Only that is loaded or worked out for it.
struct Needs {
  /// A stack that one of its parameters names.
  struct Stack {
    std::string path;
    int frames = 1;
  };

  bool dark = false;
  bool flat = false;           ///< The flats' mean, or the air level in its place.
  bool flat_per_view = false;  ///< Flat k for view k.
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

/// Detector pixels. Where each view has its own flat, these are the most in any view.
struct DefectCounts {
  std::size_t dead = 0;
  std::size_t repaired = 0;
  std::size_t unrepaired = 0;
};

/// What the stages tell the host, so that it can make sense of the kernels' counts.
struct StageNotes {
  /// Pixels of each view that are outside as the flat shows no beam there, and that no kernel
  /// counts.
  std::size_t unlit_pixels = 0;
  std::size_t field_pixels = 0;  ///< Of a frame at the stage `field`. 0 without one.
  Size log_size;                 ///< Of a frame at the stage `log`. Empty without one.
  int air_searches = 0;
  std::optional<float> log_floor;  ///< The default that the flat gives, if all views have the same.
};

/// The result is valid until the next call for another view.
using PanelOf = std::function<const Panel&(int view)>;

/// What is known of the frames at one point of the stage list. Each stage brings it up to date.
struct FrameState {
  static constexpr float kLeastFloor = 1e-5F;

  Size size;
  int views = 0;  ///< Only for counting flats: see Builder.
  Domain domain = Domain::unknown;
  double saturation = 0;
  Geometry geometry;
  CalibrationMaps calibration;
  Needs later;  ///< What the stages after the current one need.
  StageNotes notes;

  bool allows_fast_log = false;  ///< The values have been divided by a flat.
  bool input_is_integer = false;
  bool counts_are_changed = false;  ///< By a curve, so that the greatest need not be the brightest.
  bool follows_mas = true;          ///< The values still scale with each view's exposure.
  bool counts_rays_once = false;    ///< Redundant rays have been weighted.
  bool sweep_is_flipped = false;
  /// What one count has become, once the frames have been divided by a flat or by the air level.
  std::optional<Table<float>> per_count;
  /// Half of that, and at least kLeastFloor. Only for integer input.
  std::optional<Table<float>> floor;
  double counts_per_photon = 0;  ///< As the flats' noise shows it. 0 where that is not known.

  /// Set once a flat has been applied. It is the same for all views unless `beam_varies`.
  PanelOf beam;
  bool beam_varies = false;
  int repair_radius = 8;  ///< How far bad pixels look for good ones.
  /// If not 0, the tables of repairs have room for the next multiple of so many, so that another
  /// defect map gets the same passes.
  std::size_t repair_step = 0;
  DefectCounts defects;

  Size detector_size;
  std::vector<Remap> remaps;  ///< From the detector's grid to the frame's.

  KeptImage padding;  ///< Non-zero where the input is no image.
  KeptImage
      excluded;  ///< Non-zero where a pixel stays out of statistics, if a later stage needs that.
  bool has_padding_left = false;  ///< No stage has replaced the padding yet.
  bool has_unlit_left = false;    ///< Nor the pixels on which the flat shows no beam,
  bool unlit_is_air = false;      ///< which may still hold the 1 that the flat field gave them.

  /// `beam`, or without one, the user's bad pixels alone.
  [[nodiscard]] PanelOf panel() const;

  /// The stack that a stage has declared among its needs.
  [[nodiscard]] const std::vector<FloatFrame>& stack(const std::string& path) const {
    return *calibration.images.at(path);
  }

  /// Passes the dark and the flat of a later flat field through a change of each count by itself.
  void change_counts(const CalibrationMaps::Change& change);

  /// Moves the frame's pixels, and the maps, the masks and the geometry with them.
  void reshape(const Remap& remap, Builder& builder);
};

}  // namespace tomoprep
