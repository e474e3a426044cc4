#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "data/calibration.hpp"
#include "data/domain.hpp"
#include "data/frame.hpp"
#include "data/geometry.hpp"
#include "kernels/memory.hpp"

namespace tomoprep {

/// Reads the image that a stage's parameter names.
using LoadImage = std::function<Frame(const std::string& path)>;

/// Detector pixels, which are the same in every view.
struct DefectCounts {
  std::size_t dead = 0;
  std::size_t repaired = 0;
  std::size_t unrepaired = 0;
};

/// What is known of the frames at one point of the stage list. Each stage brings it up to date.
struct Scene {
  Size size;
  int views = 0;
  Domain domain = Domain::unknown;
  Geometry geometry;
  /// Its bad pixels come to include those that a flat field finds dead.
  Calibration calibration;
  LoadImage load_image;

  Frame beam;             ///< Flat less dark, once a flat field has been applied.
  int repair_radius = 8;  ///< How far bad pixels look for good ones.
  DefectCounts defects;

  bool statistics_follow = false;  ///< Whether a later stage needs `excluded`.
  Image excluded;                  ///< Non-zero where a pixel stays out of statistics.
};

}  // namespace tomoprep
