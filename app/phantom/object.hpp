#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "data/frame.hpp"
#include "data/geometry.hpp"

namespace tomoprep::phantom {

/// A position (u, v, z) in mm. u runs along the sweep and v across it, both from the source's foot.
/// z is the height above the detector at angle 0, or above the pivot on a circular trajectory.
using Vec3 = std::array<double, 3>;

/// An axis-aligned ellipsoid. Attenuations add where ellipsoids overlap.
struct Ellipsoid {
  Vec3 centre;
  Vec3 radii;
  double attenuation;  ///< The linear attenuation coefficient, per mm.
};

struct Object {
  std::vector<Ellipsoid> tissue;
  std::vector<Ellipsoid> beads;
};

/// A compressed breast with glandular tissue, and beads off its centre at several heights. It lies
/// against the edge that the source is over, and shrinks to fit a small detector.
Object make_breast(const Geometry& geometry, Size size, std::uint64_t seed);

/// A holder for calibrating the geometry: steel beads on two thin plates, one above the other, in a
/// pattern with no symmetry.
Object make_bead_plate(const Geometry& geometry, Size size);

/// Gives the geometry free poses: the detector is turned by `roll_deg` in its plane, and the source
/// misses each of its places by `wobble_mm` along each axis, as a standard deviation.
void misalign(Geometry& geometry, double roll_deg, double wobble_mm, std::uint64_t seed);

}  // namespace tomoprep::phantom
