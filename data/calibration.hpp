#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/frame.hpp"

namespace tomoprep {

/// The detector's maps. Each is empty, or has the size of the frames.
struct CalibrationMaps {
  using Change = std::function<FloatFrame(const FloatFrame&)>;

  FloatFrame dark;  ///< The mean dark frame. Empty stands for 0.
  FloatFrame flat;  ///< The mean flat frame, with the dark still in it.
  Mask bad_pixels;

  bool flat_is_air = false;  ///< Each view's own air level stands in for a flat.
  /// Reads one view's flat, for a flat field that takes one for each.
  std::function<FloatFrame(int view)> flat_of_view{};
  /// The stacks that stages' parameters name, by path.
  std::map<std::string, std::shared_ptr<const std::vector<FloatFrame>>> images{};

  std::string flat_name = "the flat";  ///< For messages.
  double read_noise = 0;               ///< The deviation of one dark's pixel. 0 if it is not known.
  double flat_noise = 0;               ///< The same for one flat's.
  int darks = 0;                       ///< The frames in each mean.
  int flats = 0;
  double count = 1;  ///< What one count of the input has become in the maps.
  /// The flat is yet to come, and the plan serves only to tell its memory.
  bool flat_is_pending = false;

  /// The read noise's deviation in flat less dark, for a flat that is the mean of so many frames.
  [[nodiscard]] double noise_of_response(int frames) const;

  /// Passes the dark and every flat through `change`.
  void change_levels(const Change& change);
  /// Scales the count and the noise by the slope that a change of each value has at the dark.
  void scale_count(const Change& change, Size size);
};

}  // namespace tomoprep
