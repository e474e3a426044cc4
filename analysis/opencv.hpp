#pragma once

#include <opencv2/core.hpp>

#include "data/frame.hpp"

namespace tomoprep {

/// Wraps a raster as a cv::Mat that shares its pixels.
template <class T>
cv::Mat as_mat(const Raster<T>& raster) {
  return {raster.size.height, raster.size.width, cv::DataType<T>::type,
          const_cast<T*>(raster.pixels.data())};
}

}  // namespace tomoprep
