#include "app/phantom/projector.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

namespace tomoprep::phantom {
namespace {

double dot(const Vec3& a, const Vec3& b) { return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]); }

struct Ray {
  Vec3 point;
  Vec3 direction;  ///< A unit vector.
};

bool comes_within(const Ray& ray, const Vec3& point, double distance) {
  const Vec3 from = {point[0] - ray.point[0], point[1] - ray.point[1], point[2] - ray.point[2]};
  const double along = dot(from, ray.direction);
  return dot(from, from) - (along * along) < distance * distance;
}

/// The length of the ray inside the ellipsoid.
double chord(const Ellipsoid& shape, const Ray& ray) {
  Vec3 from{};
  Vec3 step{};
  for (std::size_t i = 0; i < 3; ++i) {
    from[i] = (ray.point[i] - shape.centre[i]) / shape.radii[i];
    step[i] = ray.direction[i] / shape.radii[i];
  }
  const double spread =
      (dot(from, step) * dot(from, step)) - (dot(step, step) * (dot(from, from) - 1));
  return spread > 0 ? 2 * std::sqrt(spread) / dot(step, step) : 0;
}

/// The source and the detector in one view.
class Gantry {
 public:
  Gantry(const Geometry& geometry, int view)
      : geometry_(geometry),
        pitch_{geometry.pitch(Axis::x, "phantom"), geometry.pitch(Axis::y, "phantom")} {
    const double angle = radians(geometry.angles_deg.at(view));
    const double pivot = geometry.pivot_height_mm;
    const double radius = geometry.distance("phantom") - pivot;
    const bool turns = geometry.trajectory == Trajectory::circular;
    is_parallel_ = std::isinf(radius);
    source_ = {std::sin(angle), 0, std::cos(angle)};
    if (!is_parallel_) {
      source_ = geometry.trajectory == Trajectory::linear
                    ? Vec3{radius * std::tan(angle), 0, pivot + radius}
                    : Vec3{radius * source_[0], 0, (turns ? 0 : pivot) + (radius * source_[2])};
    }
    double tilt = turns ? angle : 0;
    if (!geometry.detector_angles_deg.empty())
      tilt = radians(geometry.detector_angles_deg.at(view));
    along_ = {std::cos(tilt), 0, -std::sin(tilt)};
    if (turns) foot_ = {-pivot * std::sin(angle), 0, -pivot * std::cos(angle)};
    if (geometry.free_poses.empty()) return;
    // The phantom takes free poses over a fixed detector only.
    const Vector3 source = geometry.pose(view).source_over_foot();
    const std::size_t along = index(geometry.sweep_axis);
    source_ = {source[along], source[1 - along], source[2]};
  }

  [[nodiscard]] Ray ray(double x, double y) const {
    const std::array offset = {(x - geometry_.foot_px[0]) * pitch_[0],
                               (y - geometry_.foot_px[1]) * pitch_[1]};
    const double u = offset[index(geometry_.sweep_axis)];
    const Vec3 pixel = {foot_[0] + (u * along_[0]), offset[index(other(geometry_.sweep_axis))],
                        foot_[2] + (u * along_[2])};
    if (is_parallel_) return {pixel, source_};
    const Vec3 up = {source_[0] - pixel[0], source_[1] - pixel[1], source_[2] - pixel[2]};
    const double length = std::sqrt(dot(up, up));
    return {pixel, {up[0] / length, up[1] / length, up[2] / length}};
  }

  [[nodiscard]] double column_pitch() const { return pitch_[0]; }

 private:
  const Geometry& geometry_;
  std::array<double, 2> pitch_;
  bool is_parallel_;
  Vec3 source_{};  ///< The source's position, or its direction for a parallel beam.
  Vec3 foot_{};
  Vec3 along_{};  ///< The detector's u axis.
};

}  // namespace

FloatFrame project(const Object& object, const Geometry& geometry, Size size, int view) {
  std::vector<Ellipsoid> shapes = object.tissue;
  shapes.insert(shapes.end(), object.beads.begin(), object.beads.end());
  const Gantry gantry(geometry, view);
  FloatFrame frame(size);
  tbb::parallel_for(0, size.height, [&](int y) {
    // Most shapes miss most of a row, so each stretch of pixels first culls the shapes by their
    // bounding spheres.
    constexpr int kStretch = 16;
    std::vector<Ellipsoid> near;
    for (int first = 0; first < size.width; first += kStretch) {
      const Ray middle = gantry.ray(first + (kStretch / 2.0), y);
      near.clear();
      std::ranges::copy_if(shapes, std::back_inserter(near), [&](const Ellipsoid& shape) {
        return comes_within(middle, shape.centre,
                            std::ranges::max(shape.radii) + (kStretch * gantry.column_pitch()));
      });
      for (int x = first; x < std::min(first + kStretch, size.width); ++x) {
        const Ray ray = gantry.ray(x, y);
        double sum = 0;
        for (const Ellipsoid& shape : near) sum += shape.attenuation * chord(shape, ray);
        frame(x, y) = static_cast<float>(sum);
      }
    }
  });
  return frame;
}

}  // namespace tomoprep::phantom
