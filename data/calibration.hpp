#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/frame.hpp"

namespace tomoprep {

/// The variance of a signal of x counts is `counts_per_photon` x + `read_noise`^2. Each is 0 if it
/// is not known.
struct NoiseModel {
  double counts_per_photon = 0;
  double read_noise = 0;
};

/// The detector's calibration. Each map is empty, or has the size of the frames.
struct CalibrationMaps {
  using Change = std::function<FloatFrame(const FloatFrame&)>;

  FloatFrame dark;  ///< The mean dark frame. Empty stands for 0.
  FloatFrame flat;  ///< The mean flat frame, with the dark still in it.
  Mask bad_pixels;

  bool flat_is_air = false;  ///< Each view's own air level stands in for a flat.
  /// Reads one view's flat, for `flat_field` with `per_view`.
  std::function<FloatFrame(int view)> flat_of_view{};
  /// The stacks that stages' parameters name, by path.
  std::map<std::string, std::shared_ptr<const std::vector<FloatFrame>>> images{};

  std::string flat_name = "the flat";  ///< What messages call the flat.
  double dark_noise = 0;               ///< A pixel's standard deviation in the darks. 0 if unknown.
  NoiseModel noise{};  ///< As the configuration states it, or else as the series show it.
  int darks = 0;       ///< The number of frames in the mean dark.
  int flats = 0;       ///< The number of frames in the mean flat.
  double count = 1;    ///< The size of one input count in the maps' current units.
  /// Whether the flat is yet to come. The plan then serves only to report its memory needs.
  bool flat_is_pending = false;

  /// The read noise in flat minus dark, as a standard deviation, for a flat that is the mean of
  /// `frames` frames.
  [[nodiscard]] double noise_of_response(int frames) const;

  /// Passes the dark and every flat through `change`.
  void change_levels(const Change& change);
  /// Scales `count` and the noise figures by the median slope of the pointwise curve `change` at
  /// the dark level.
  void scale_count(const Change& change, Size size);
};

}  // namespace tomoprep
