#include "app/preview/plane.hpp"

#include <opencv2/imgproc.hpp>

#include <cmath>

#include "analysis/opencv.hpp"
#include "base/error.hpp"

namespace tomoprep {
namespace {

constexpr std::string_view kUser = "--plane-mm";

/// The matrix that maps a pixel's (x, y, 1) to its (u, v, 1) in mm.
cv::Matx33d to_mm(const Geometry& geometry) {
  const auto row = [&](Axis axis) {
    const double pitch = geometry.pitch(axis, kUser);
    return cv::Vec3d(axis == Axis::x ? pitch : 0, axis == Axis::y ? pitch : 0,
                     -pitch * geometry.foot_px[index(axis)]);
  };
  const cv::Vec3d u = row(geometry.sweep_axis);
  const cv::Vec3d v = row(other(geometry.sweep_axis));
  return {u[0], u[1], u[2], v[0], v[1], v[2], 0, 0, 1};
}

/// The homography from (u, v, 1) in the plane to that point's projection on the detector.
cv::Matx33d projection_of(const Geometry& geometry, int view, double height) {
  const bool turns = geometry.trajectory == Trajectory::circular;
  const double angle = radians(geometry.angles_deg.at(view));
  const double tilt = radians(geometry.detector_turn_deg(view));
  // In the detector's frame the point is at u cos + u0 along the sweep, and u sin + z0 up.
  const double cos = std::cos(tilt);
  const double sin = std::sin(tilt);
  const double u0 = -height * sin;
  const double z0 = (height * cos) + (turns ? geometry.pivot_height_mm : 0);
  if (!geometry.has_poses()) {
    const double slope = std::tan(angle - tilt);
    return {cos - (slope * sin), 0, u0 - (slope * z0), 0, 1, 0, 0, 0, 1};
  }
  const auto [us, zs, ray] = geometry.pose(view);
  if (z0 >= zs) throw UsageError(kUser, ": ", height, " mm is not under the source");
  return {(zs * cos) - (us * sin), 0, (zs * u0) - (us * z0), 0, zs, 0, -sin, 0, zs - z0};
}

}  // namespace

Plane::Plane(Geometry geometry, Rect region, double height_mm)
    : geometry_(std::move(geometry)),
      region_(region),
      height_mm_(height_mm),
      sum_(region.size()),
      views_(region.size()) {
  static_cast<void>(geometry_.angles(kUser));
  geometry_.require_poses(kUser);
  // OpenCV holds a source's coordinates in 16 bits.
  if (std::max(region.width, region.height) >= 32767)
    throw UsageError(kUser, " takes frames of under 32767 pixels a side; bin them first");
}

void Plane::add(int view, const FloatFrame& projection) {
  const cv::Matx33d mm = to_mm(geometry_);
  const cv::Matx33d warp = mm.inv() * projection_of(geometry_, view, height_mm_) * mm *
                           cv::Matx33d(1, 0, region_.x, 0, 1, region_.y, 0, 0, 1);
  const auto add_warped = [&](const FloatFrame& source, const FloatFrame& total) {
    cv::Mat sum = as_mat(total);
    cv::Mat warped;
    cv::warpPerspective(as_mat(source), warped, warp, sum.size(),
                        cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
    sum += warped;
  };
  add_warped(projection, sum_);
  add_warped(FloatFrame(projection.size, 1), views_);
}

FloatFrame Plane::mean() const {
  FloatFrame mean = sum_;
  for (std::size_t i = 0; i < mean.pixels.size(); ++i)
    mean.pixels[i] = views_.pixels[i] > 0 ? mean.pixels[i] / views_.pixels[i] : 0;
  return mean;
}

}  // namespace tomoprep
