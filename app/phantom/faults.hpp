#pragma once

// What goes wrong between the line integrals and the detector's amplifiers. These forward models
// work in space and at full resolution, and share nothing with the stages that undo them.

#include <span>
#include <string_view>
#include <vector>

#include "data/frame.hpp"
#include "data/geometry.hpp"

namespace tomoprep::phantom {

/// Each fault's strength. 0 turns it off.
struct Faults {
  double lag = 0;
  double glare = 0;
  double scatter = 0;
  double nonlinearity = 0;
  double hardening = 0;
  double drift = 0;
  double collimator = 0;
  double saturation = 0;
  double hits = 0;

  /// What hardly any real scanner is without.
  static Faults of_any_scanner() { return {.lag = 0.01, .collimator = 0.04}; }

  /// From NAME, NAME=STRENGTH, `all` or `none`. Throws UsageError for anything else.
  void turn_on(std::string_view request);

  // The parameters that follow from the strengths.
  [[nodiscard]] static std::vector<double> lag_decays() { return {0.7, 0.08}; }
  [[nodiscard]] std::vector<double> lag_weights() const { return {lag, lag / 8}; }
  /// A frame holds a share of its own afterglow. This is what a rested panel reads over its
  /// exposure.
  [[nodiscard]] double lag_gain() const { return 1 + lag_weights()[0] + lag_weights()[1]; }
  [[nodiscard]] static double glare_range_mm(const Geometry& geometry);
  [[nodiscard]] static std::vector<double> scatter_widths_mm() { return {8, 24}; }
  [[nodiscard]] std::vector<double> scatter_amplitudes() const {
    return {0.4 * scatter, 0.6 * scatter};
  }
  [[nodiscard]] double mas(int view) const;
  /// A least-squares polynomial from hardened line integrals back to true ones.
  [[nodiscard]] std::vector<double> hardening_inverse() const;

  /// The share of the beam that the collimator lets through.
  [[nodiscard]] FloatFrame aperture(const Geometry& geometry, Size size) const;
  /// What reaches the detector of a beam of 1: hardened, collimated, and with the object's scatter.
  [[nodiscard]] FloatFrame transmit(const FloatFrame& line_integrals,
                                    const Geometry& geometry) const;
  void add_glare(FloatFrame& signal, const Geometry& geometry) const;
};

struct FaultInfo {
  std::string_view name;
  double Faults::* strength;
  double usual;
  double most;
};

std::span<const FaultInfo> all_faults();

/// The afterglow of the frames so far.
class Afterglow {
 public:
  explicit Afterglow(const Faults& faults) : weights_(faults.lag_weights()) {}

  /// Adds it to the next frame, which then leaves its own.
  void add_to(FloatFrame& signal);

 private:
  std::vector<double> weights_;
  std::vector<std::vector<double>> trapped_;
};

}  // namespace tomoprep::phantom
