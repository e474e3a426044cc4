#pragma once

// Correlates the shadows in thumbnails of neighbouring views.

#include <opencv2/core.hpp>
#include <span>

namespace tomoprep::shadows {

/// The wider of the two Gaussians whose difference keeps the detail, in pixels of a thumbnail.
inline constexpr int kCoarse = 4;
/// The shortest side of a thumbnail in which a shift can be told.
inline constexpr int kLeastSide = 16 * kCoarse;

/// Marks the pixels that are inside the field in every view, and far enough from its edge.
cv::Mat1b field_of(std::span<const cv::Mat1f> views, bool is_logarithmic);

/// Replaces a view by the fine detail of its logarithm.
void keep_detail(cv::Mat1f& view, bool is_logarithmic);

/// The greatest shift to look for in thumbnails of this size.
int reach_in(cv::Size size);

/// The spectrum of a view's field, with room for shifts of `reach`. Values are clipped, so that a
/// few stray hits that happen to line up cannot make a peak.
cv::Mat spectrum_of(cv::Mat1f view, const cv::Mat1b& field, int reach);

/// The cross-correlation of two views, from their spectra, with no shift in the middle.
cv::Mat1f correlation(const cv::Mat& before, const cv::Mat& after, int reach);

}  // namespace tomoprep::shadows
