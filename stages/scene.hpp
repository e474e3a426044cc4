#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "data/calibration.hpp"
#include "data/domain.hpp"
#include "data/geometry.hpp"
#include "data/remap.hpp"
#include "stages/builder.hpp"

namespace tomoprep {

/// Reads the stack that a stage's parameter names. Throws DataError unless it has that many frames.
using LoadImages = std::function<std::vector<Frame>(const std::string& path, int frames)>;

/// Detector pixels. Where each view has its own flat, these are the most in any view.
struct DefectCounts {
  std::size_t dead = 0;
  std::size_t repaired = 0;
  std::size_t unrepaired = 0;
};

/// The detector as a flat field has found it.
struct Panel {
  Frame beam;  ///< Flat less dark, and 0 where that is not finite. Empty without a flat.
  Mask bad;    ///< Dead, or marked by the user.
};

/// The result is valid until the next call for another view.
using PanelOf = std::function<const Panel&(int view)>;

/// What is known of the frames at one point of the stage list. Each stage brings it up to date.
struct Scene {
  Size size;
  int views = 0;  ///< Only for counting flats: see Builder.
  Domain domain = Domain::unknown;
  double saturation = 0;
  bool is_rounded = false;  ///< The values have been divided by a flat.
  Geometry geometry;
  Calibration calibration;
  LoadImages load_images;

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
  bool sweep_is_flipped = false;

  Image padding;                   ///< Non-zero where the input is no image.
  bool statistics_follow = false;  ///< Whether a later stage needs `excluded`.
  Image excluded;                  ///< Non-zero where a pixel stays out of statistics.

  /// `beam`, or without one, the user's bad pixels alone.
  [[nodiscard]] PanelOf panel() const;

  /// Moves the frame's pixels, and the maps, the masks and the geometry with them.
  void reshape(const Remap& remap, Builder& builder);
};

}  // namespace tomoprep
