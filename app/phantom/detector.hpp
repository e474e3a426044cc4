#pragma once

#include <cstdint>

#include "app/phantom/faults.hpp"

namespace tomoprep::phantom {

struct DetectorOptions {
  std::uint64_t seed = 1;
  double air_counts = 10000;  ///< The mean signal of the open beam, at one count per photon.
  bool noise = true;
  bool uniform = false;  ///< No heel and no pattern, as in images that a scanner has corrected.
  double defect_fraction = 0.001;
  Mask defects;  ///< If not empty, these are planted in place of random ones.
  Faults faults;
  bool collimated_flats = false;
};

/// What a stream of random numbers is for. Each has its own, so that one does not disturb another.
enum class Purpose : std::uint8_t { tissue, pattern, defects, projections, darks, flats, step };

using RawFrame = Raster<std::uint16_t>;

/// A flat panel in a beam with a heel. The same seed, purpose and frame number give the same
/// counts, at any number of threads.
class Detector {
 public:
  Detector(Geometry geometry, Size size, DetectorOptions options);

  /// The photons that a share of the beam leaves in the panel, glare included.
  [[nodiscard]] FloatFrame absorb(FloatFrame transmitted, double exposure) const;
  /// The same for the flat's beam.
  [[nodiscard]] FloatFrame flood() const;

  /// With noise, stray hits, rounding and saturation.
  [[nodiscard]] RawFrame read_out(const FloatFrame& photons, Purpose purpose, int frame) const;
  /// With none of them.
  [[nodiscard]] FloatFrame response(FloatFrame photons) const;

  [[nodiscard]] const Mask& defects() const { return options_.defects; }

 private:
  void make_patterns();
  void choose_defects();
  void plant_defects();
  [[nodiscard]] double counts(std::size_t pixel, double photons) const;

  Geometry geometry_;
  DetectorOptions options_;
  FloatFrame beam_;  ///< Photons.
  FloatFrame gain_;
  FloatFrame offset_;
  FloatFrame droop_;  ///< The share of its signal that a pixel loses in the open beam.
  FloatFrame read_noise_;
};

}  // namespace tomoprep::phantom
