#pragma once

// Poses as 12 numbers a view, in ASTRA's `cone_vec` order: the source, the detector's centre, and
// the steps to the next column and the next row.

#include <span>
#include <string>
#include <vector>

#include "data/geometry.hpp"

namespace tomoprep {

inline constexpr std::size_t kPoseNumbers = 12;

/// The geometry of views with these poses, for frames of `size`. Throws DataError for poses that
/// are not those of one detector under a source.
Geometry geometry_of_poses(std::span<const double> numbers, Size size);

/// Each view's pose, for any geometry that has them.
std::vector<double> pose_numbers(const Geometry& geometry, Size size);
/// The same numbers as a file, with a line for each view.
std::string poses_text(const Geometry& geometry, Size size);
/// The size of frame that a text from poses_text() is for. Other texts state none.
std::optional<Size> stated_frame_size(const std::string& text);

/// The index of the angle that is nearest to 0, give or take whole turns.
std::size_t nearest_to_upright(std::span<const double> angles_deg);

/// The length of the source's path that each view stands for: half the way to either neighbour
/// along it, and half a step beyond each end.
std::vector<double> path_lengths(const Geometry& geometry);

}  // namespace tomoprep
