#pragma once

#include <map>
#include <mutex>
#include <opencv2/core.hpp>
#include <span>
#include <vector>

#include "data/frame.hpp"

namespace tomoprep {

/// Measures the shadows' shift from each view to the next, and finds the steps that the sweep does
/// not explain. It keeps a view only until both of its neighbours have come.
class MotionWatch {
 public:
  /// A thumbnail's pixel is `bin` pixels of the frame wide.
  MotionWatch(int views, int bin, bool is_logarithmic);

  /// Takes a view's thumbnail, after the flat field. Several threads may call it at once, in any
  /// order. A view that has come before is ignored.
  void add(int view, const FloatFrame& thumbnail);
  [[nodiscard]] bool has(int view) const;

  /// The views in which the object has moved since the view before. `places` are the views' angles,
  /// or else their times. No step to or from a view that is `unusable` is judged.
  [[nodiscard]] std::vector<int> moved(std::span<const double> places, Axis sweep_axis,
                                       const std::vector<bool>& unusable) const;

 private:
  int bin_;
  bool is_logarithmic_;
  mutable std::mutex mutex_;
  std::vector<bool> has_come_;
  std::map<int, cv::Mat> spectra_;
  /// Each view's likely shifts since the one before, in pixels of the frame, the likeliest first.
  std::vector<std::vector<cv::Vec2d>> shifts_;
};

}  // namespace tomoprep
