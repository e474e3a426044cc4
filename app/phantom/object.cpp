#include "app/phantom/object.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "app/phantom/random.hpp"
#include "base/error.hpp"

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

Object make_bead_plate(const Geometry& geometry, Size size) {
  // The breast's bounds are those within which a shadow stays on the detector.
  const Object breast = make_breast(geometry, size, 0);
  const Ellipsoid& bounds = breast.tissue.front();
  const double side = breast.beads.front().centre[1] < 0 ? -1 : 1;
  const double radius = 1.5 * breast.beads.front().radii[0];
  constexpr int kBeadRows = 8;
  Object object;
  for (int i = 0; i < 2 * kBeadRows; ++i) {
    // Each bead has a row of its own, so no two shadows meet as they move along the sweep.
    const double along = 0.8 * ((2 * std::fmod(i * std::numbers::phi, 1)) - 1);
    const double height = bounds.centre[2] + ((i % 2 == 0 ? -1 : 1) * bounds.radii[2]);
    const double across = side * bounds.radii[1] * (i + 1) / (2 * kBeadRows) *
                          (1 - (height / geometry.distance("phantom")));
    object.beads.push_back(
        {{along * bounds.radii[0], across, height}, {radius, radius, radius}, 1 / radius});
    if (i < 2)
      object.tissue.push_back(
          {{0, 0, height}, {3 * bounds.radii[0], 3 * bounds.radii[1], 2}, 0.04});
  }
  return object;
}

void misalign(Geometry& geometry, double roll_deg, double wobble_mm, std::uint64_t seed) {
  if (!geometry.has_poses() || geometry.trajectory == Trajectory::circular ||
      !geometry.detector_angles_deg.empty())
    throw UsageError("--roll and --wobble need a point source over a fixed detector");
  Random random(seed, Purpose::wobble);
  const double cosine = std::cos(radians(roll_deg));
  const double sine = std::sin(radians(roll_deg));
  std::vector<Pose> poses;
  for (int view = 0; view < std::ssize(geometry.angles_deg); ++view) {
    Vector3& source = poses.emplace_back(geometry.pose(view)).source;
    source = {(cosine * source[0]) - (sine * source[1]), (sine * source[0]) + (cosine * source[1]),
              source[2]};
    for (double& part : source.parts) part += wobble_mm * random.normal(1);
  }
  geometry.free_poses = std::move(poses);
}

}  // namespace tomoprep::phantom
