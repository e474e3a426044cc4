#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "data/frame.hpp"
#include "data/geometry.hpp"

namespace tomoprep::phantom {

/// (u, v, z) in mm: along the sweep and across it from the source's foot, and up from the detector
/// at angle 0. On a circular trajectory z starts from the pivot.
using Vec3 = std::array<double, 3>;

/// Its axes are those of the space, and its attenuation adds to that of the others.
struct Ellipsoid {
  Vec3 centre;
  Vec3 radii;
  double attenuation;  ///< Per mm.
};

struct Object {
  std::vector<Ellipsoid> tissue;
  std::vector<Ellipsoid> beads;
};

/// A compressed breast with glandular tissue, and beads off its centre at several heights. It lies
/// against the edge that the source is over, and shrinks to fit a small detector.
Object make_breast(const Geometry& geometry, Size size, std::uint64_t seed);

}  // namespace tomoprep::phantom
