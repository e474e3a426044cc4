#pragma once

#include <vector>

#include "tests/reference/geometry.hpp"

namespace reference {

/// Where the ray from a view's source through a voxel meets the detector.
struct Shadow {
  double x;  ///< In pixels.
  double y;
  double source_height;  ///< Above this view's detector.
  double voxel_height;
};

/// For the voxel at `height` over the pixel (x, y). The angles are in degrees.
Shadow shadow_of(const Scanner& scanner, double angle, double tilt, int x, int y, double height);

double bilinear(const Picture& view, double x, double y);

/// The length of source path that a view stands for, where the angles rise or fall.
double path_of(const Scanner& scanner, const Line& angles, std::size_t view);

/// One slice. A view with no pixels has been lost.
Picture slice(const std::vector<Picture>& views, const Scanner& scanner, const Line& angles,
              const Line& tilts, double height, bool is_filtered = true);

}  // namespace reference
