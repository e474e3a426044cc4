#pragma once

#include <cstdint>

#include "data/frame.hpp"
#include "data/geometry.hpp"

namespace tomoprep::phantom {

struct DetectorOptions {
  std::uint64_t seed = 1;
  double air_counts = 10000;  ///< The mean signal of the open beam, at one count per photon.
  bool noise = true;
  double defect_fraction = 0.001;
};

enum class Purpose : std::uint8_t;

using RawFrame = Raster<std::uint16_t>;

/// A flat panel in a beam with a heel: offset and gain patterns, defects, and noise. The same seed
/// and frame number give the same counts, at any number of threads.
class Detector {
 public:
  Detector(const Geometry& geometry, Size size, const DetectorOptions& options);

  [[nodiscard]] RawFrame dark(int frame) const;
  [[nodiscard]] RawFrame flat(int frame) const;
  [[nodiscard]] RawFrame projection(int view, const Frame& line_integrals) const;

  /// Non-zero at the dead and the stuck pixels.
  [[nodiscard]] const Mask& defects() const { return defects_; }

 private:
  void plant_defects();
  template <class Transmission>
  RawFrame expose(Purpose purpose, int frame, Transmission transmission) const;

  DetectorOptions options_;
  Frame beam_;  ///< Photons.
  Frame gain_;
  Frame offset_;
  Mask defects_;
};

}  // namespace tomoprep::phantom
