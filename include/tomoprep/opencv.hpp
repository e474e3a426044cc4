#pragma once

// Converts to and from cv::Mat, without a copy. Only this header needs OpenCV.

#include <opencv2/core/mat.hpp>
#include <tomoprep/tomoprep.hpp>

namespace tomoprep::v1 {

inline Type type_of(const cv::Mat& mat) {
  switch (mat.dims == 2 && !mat.empty() ? mat.type() : -1) {
    case CV_8UC1: return Type::uint8;
    case CV_16UC1: return Type::uint16;
    case CV_16SC1: return Type::int16;
    case CV_32SC1: return Type::int32;
    case CV_16FC1: return Type::float16;
    case CV_32FC1: return Type::float32;
    default:
      throw Error(
          TOMOPREP_INVALID,
          "a cv::Mat must have two dimensions and one channel of 8U, 16U, 16S, 32S, 16F or 32F");
  }
}

/// Wraps a matrix as a calibration image. The matrix must outlive the returned view.
inline Image as_image(const cv::Mat& mat) {
  return {mat.data, type_of(mat), 1, mat.cols, mat.rows, mat.step[0], 0};
}

/// Wraps a matrix as a frame. Throws unless it matches the pipeline's `options`.
inline Frame as_frame(const cv::Mat& mat, const Options& options, std::uint64_t id) {
  if (type_of(mat) != options.frame_type || mat.cols != options.width ||
      mat.rows != options.height || options.frame_memory != Memory::host) {
    throw Error(TOMOPREP_INVALID,
                "the cv::Mat differs from the pipeline's frames in its size, "
                "its type or its memory");
  }
  return {.data = mat.data, .pitch = mat.step[0], .id = id};
}

/// Wraps a result's pixels as a matrix, which is read-only and valid until the result is released.
inline cv::Mat as_mat(const Result& result) {
  if (!result || result.data() == nullptr || result.memory() != Memory::host)
    throw Error(TOMOPREP_INVALID, "only a result that is done and on the host makes a cv::Mat");
  return {result.height(), result.width(), result.type() == Type::float16 ? CV_16FC1 : CV_32FC1,
          const_cast<void*>(result.data()), result.pitch()};
}

}  // namespace tomoprep::v1
