#pragma once

#include "data/frame.hpp"
#include "data/geometry.hpp"

namespace tomoprep {

/// An in-focus plane, made by backprojection. It is `height_mm` above the detector, or above the
/// pivot of a circular trajectory. Its pixels have the detector's pitch, and the source's foot is
/// at the same pixel index as on the detector.
class Plane {
 public:
  /// Starts an empty plane that covers the pixels in `region`. Throws UsageError if the geometry is
  /// incomplete; add() throws it if the plane is not below the source.
  Plane(Geometry geometry, Rect region, double height_mm);

  void add(int view, const FloatFrame& projection);

  /// Returns, for each pixel, the mean over the views that see it.
  [[nodiscard]] FloatFrame mean() const;

 private:
  Geometry geometry_;
  Rect region_;
  double height_mm_;
  FloatFrame sum_;
  FloatFrame views_;
};

}  // namespace tomoprep
