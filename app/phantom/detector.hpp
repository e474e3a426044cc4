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
  Mask defects;  ///< The defects to plant. If empty, random ones are chosen.
  Faults faults;
  bool collimated_flats = false;
};

/// The use of a stream of random numbers. Each use has its own stream, so they are independent.
enum class Purpose : std::uint8_t {
  tissue,
  pattern,
  defects,
  projections,
  darks,
  flats,
  step,
  wobble,
  beads
};

using RawFrame = Raster<std::uint16_t>;

/// A simulated flat panel in a beam with a heel effect. The same seed, purpose and frame number
/// give the same counts, with any number of threads.
class Detector {
 public:
  Detector(Geometry geometry, Size size, DetectorOptions options);

  /// Returns the photons that the panel absorbs, glare included, when the fraction `transmitted` of
  /// the beam reaches it.
  [[nodiscard]] FloatFrame absorb(FloatFrame transmitted, double exposure) const;
  /// Returns the photons that the panel absorbs in a flat-field exposure.
  [[nodiscard]] FloatFrame flood() const;

  /// Converts photons to raw counts, with noise, stray hits, rounding and saturation.
  [[nodiscard]] RawFrame read_out(const FloatFrame& photons, Purpose purpose, int frame) const;
  /// Converts photons to ideal counts, with no noise, stray hits, rounding or saturation.
  [[nodiscard]] FloatFrame response(FloatFrame photons) const;

  [[nodiscard]] const Mask& defects() const { return options_.defects; }

 private:
  void make_patterns();
  void choose_defects();
  void plant_defects();
  [[nodiscard]] double counts(std::size_t pixel, double photons) const;

  Geometry geometry_;
  DetectorOptions options_;
  FloatFrame beam_;  ///< The open beam's photons at each pixel.
  FloatFrame gain_;
  FloatFrame offset_;
  FloatFrame droop_;  ///< The fraction of its signal that a pixel loses in the open beam.
  FloatFrame read_noise_;
};

}  // namespace tomoprep::phantom
