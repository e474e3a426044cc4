#pragma once

#include "data/frame.hpp"
#include "data/geometry.hpp"

namespace tomoprep {

/// An in-focus plane, by backprojection. It is `height_mm` above the detector, or above the pivot
/// of a circular trajectory. Its pixels have the detector's pitch, with the foot at the same index.
class Plane {
 public:
  /// Of the pixels in `region`.
  /// Throws UsageError where the geometry lacks something, or the plane is not under the source.
  Plane(Geometry geometry, Rect region, double height_mm);

  void add(int view, const FloatFrame& projection);

  /// At each pixel, the mean of the views that see it.
  [[nodiscard]] FloatFrame mean() const;

 private:
  Geometry geometry_;
  Rect region_;
  double height_mm_;
  FloatFrame sum_;
  FloatFrame views_;
};

}  // namespace tomoprep
