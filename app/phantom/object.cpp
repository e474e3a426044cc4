#include "app/phantom/object.hpp"

#include <algorithm>
#include <cmath>

#include "app/phantom/random.hpp"

namespace tomoprep::phantom {
namespace {

// A full-field detector, and a breast compressed to 45 mm on a support 20 mm above it, at 20 keV.
constexpr double kDetectorMm = 300;
constexpr double kSupportMm = 20;
constexpr double kThicknessMm = 45;
constexpr double kFatPerMm = 0.05;
constexpr int kGlands = 80;

/// Each bead's position as a fraction of the breast's radii. No two are mirror images, so a wrong
/// sign in any axis shows.
constexpr std::array<Vec3, 5> kBeads = {{{-0.55, 0.25, -0.45},
                                         {0.40, 0.55, 0.40},
                                         {0.60, 0.20, -0.15},
                                         {-0.25, 0.70, 0.15},
                                         {0.10, 0.35, 0.70}}};

}  // namespace

Object make_breast(const Geometry& geometry, Size size, std::uint64_t seed) {
  const Axis along = geometry.sweep_axis;
  const Axis across = other(along);
  const double length = size.along(along) * geometry.pitch(along, "phantom");
  const double depth = size.along(across) * geometry.pitch(across, "phantom");
  const double scale = std::min(1.0, length / kDetectorMm);

  // The breast extends from the source's foot into the larger part of the detector.
  const double foot = (geometry.foot_px[index(across)] + 0.5) / size.along(across);
  const double side = foot > 0.5 ? -1 : 1;
  const double height =
      geometry.trajectory == Trajectory::circular ? 0 : kSupportMm + (kThicknessMm / 2);
  const Ellipsoid breast{
      {0, 0, scale * height},
      {0.3 * length, 0.72 * depth * std::max(foot, 1 - foot), scale * kThicknessMm / 2},
      kFatPerMm / scale};
  const auto inside = [&](const Vec3& at) {
    return Vec3{at[0] * breast.radii[0], side * at[1] * breast.radii[1],
                breast.centre[2] + (at[2] * breast.radii[2])};
  };

  Object object;
  object.tissue.push_back(breast);
  Random random(seed, Purpose::tissue);
  while (object.tissue.size() <= kGlands) {
    const Vec3 at = {random.uniform(-1, 1), random.uniform(std::abs(foot - 0.5) < 0.25 ? -1 : 0, 1),
                     random.uniform(-1, 1)};
    const Vec3 extent = {random.uniform(0.03, 0.16), random.uniform(0.03, 0.16),
                         random.uniform(0.08, 0.2)};
    if (std::hypot(at[0], at[1], at[2]) + std::ranges::max(extent) > 0.95) continue;
    object.tissue.push_back(
        {inside(at),
         {extent[0] * breast.radii[0], extent[1] * breast.radii[1], extent[2] * breast.radii[2]},
         breast.attenuation * random.uniform(0.15, 0.5)});
  }

  // A bead's radius is at least two pixels, so that any detector samples it. A bead adds 0.6 to the
  // line integral through its centre.
  const double radius =
      std::max(0.5 * scale, 2 * std::max(length / size.along(along), depth / size.along(across)));
  for (const Vec3& at : kBeads)
    object.beads.push_back({inside(at), {radius, radius, radius}, 0.3 / radius});
  return object;
}

}  // namespace tomoprep::phantom
