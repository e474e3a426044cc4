#pragma once

#include <functional>
#include <string>

#include "data/pictures.hpp"

namespace tomoprep {

/// The detector's maps. Each is empty, or has the size of the frames.
struct Calibration {
  Frame dark;  ///< The mean dark frame.
  Frame flat;  ///< The mean flat frame, with the dark still in it.
  Mask bad_pixels;

  bool flat_is_air = false;  ///< Each view's own air level stands in for a flat.
  /// Reads one view's flat, for a flat field that takes one for each.
  std::function<Frame(int view)> flat_of_view{};

  /// Passes the dark and every flat through `change`.
  void change_levels(const std::function<Frame(const Frame&)>& change) {
    if (!dark.empty()) dark = change(dark);
    if (!flat.empty()) flat = change(flat);
    if (flat_of_view)
      flat_of_view = [change, read = flat_of_view](int view) { return change(read(view)); };
  }
};

/// Throws DataError, which calls the map `what`, unless it is empty or has the frames' size.
void check_map_size(std::string_view what, Size size, Size frames);

/// The mean of each pixel, in parallel. The bits do not depend on the number of threads.
Frame mean_of(const Pictures& stack);

/// What is suspect about a mean dark or flat, in words: that it is saturated, or constant. Empty if
/// nothing is.
std::string doubt_about(const Frame& mean, double saturation);

}  // namespace tomoprep
