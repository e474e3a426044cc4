#pragma once

// The physical faults between the line integrals and the detector's amplifiers. These forward
// models work in the spatial domain at full resolution, and share no code with the stages that undo
// them.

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

  /// The default faults, which nearly every real scanner has: slight lag and a collimator.
  static Faults of_any_scanner() { return {.lag = 0.01, .collimator = 0.04}; }

  /// Applies a value of --fault: NAME, NAME=STRENGTH, `all` or `none`. Throws UsageError for
  /// anything else.
  void turn_on(std::string_view request);

  // The parameters that follow from the strengths.
  [[nodiscard]] static std::vector<double> lag_decays() { return {0.7, 0.08}; }
  [[nodiscard]] std::vector<double> lag_weights() const { return {lag, lag / 8}; }
  /// The ratio of a rested panel's reading to its exposure. It exceeds 1 because a frame includes
  /// part of its own afterglow.
  [[nodiscard]] double lag_gain() const { return 1 + lag_weights()[0] + lag_weights()[1]; }
  [[nodiscard]] static double glare_range_mm(const Geometry& geometry);
  [[nodiscard]] static std::vector<double> scatter_widths_mm() { return {8, 24}; }
  [[nodiscard]] std::vector<double> scatter_amplitudes() const {
    return {0.4 * scatter, 0.6 * scatter};
  }
  [[nodiscard]] double mas(int view) const;
  /// A least-squares polynomial from hardened line integrals back to true ones.
  [[nodiscard]] std::vector<double> hardening_inverse() const;

  /// The fraction of the beam that the collimator lets through to each pixel.
  [[nodiscard]] FloatFrame aperture(const Geometry& geometry, Size size) const;
  /// The signal that reaches the detector from a unit beam, with beam hardening, collimation and
  /// the object's scatter.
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

/// Simulates detector lag, by holding the charge that earlier frames have left trapped.
class Afterglow {
 public:
  explicit Afterglow(const Faults& faults) : weights_(faults.lag_weights()) {}

  /// Adds the afterglow to the next frame's `signal`, and updates the trapped charge from it.
  void add_to(FloatFrame& signal);

 private:
  std::vector<double> weights_;
  std::vector<std::vector<double>> trapped_;
};

}  // namespace tomoprep::phantom
