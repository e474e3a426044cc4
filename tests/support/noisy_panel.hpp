#pragma once

// A flat panel with noise, which shares nothing with the phantom or with the stages.

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/trial.hpp"

namespace tomoprep::test {

class NoisyPanel {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests are meant to repeat.
  explicit NoisyPanel(Size size)
      : gain(random_frame(size, 0.95F, 1.05F)), offset(random_frame(size, 280, 320)) {}

  /// Returns a frame of noisy counts, for a mean of `photons(x, y)` at each pixel.
  template <class Photons>
  FloatFrame read(Photons photons) {
    FloatFrame counts(gain.size);
    for (int y = 0; y < gain.size.height; ++y) {
      for (int x = 0; x < gain.size.width; ++x) {
        const double mean = photons(x, y);
        const int caught = mean > 0 ? std::poisson_distribution<int>(mean)(random_) : 0;
        const double level = (caught * gain(x, y)) + offset(x, y) + (read_noise * noise_(random_));
        counts(x, y) = static_cast<float>(std::clamp(std::round(level), 0.0, top));
      }
    }
    return counts;
  }

  Frames read_evenly(double photons, int frames) {
    Frames all(frames);
    for (FloatFrame& frame : all) frame = read([&](int, int) { return photons; });
    return all;
  }

  /// Returns noise-free calibration maps, for an open beam of `photons` per pixel.
  [[nodiscard]] CalibrationMaps true_maps(float photons) const {
    CalibrationMaps maps{offset, offset, {}};
    for (std::size_t i = 0; i < gain.pixels.size(); ++i)
      maps.flat.pixels[i] += photons * gain.pixels[i];
    return maps;
  }

  FloatFrame gain;
  FloatFrame offset;
  double read_noise = 3;
  double top = 65535;

 private:
  std::mt19937 random_;
  std::normal_distribution<double> noise_;
};

inline double mean_in(const FloatFrame& frame, Rect region) {
  double sum = 0;
  for (int y = region.y; y < region.y + region.height; ++y) {
    for (int x = region.x; x < region.x + region.width; ++x) sum += frame(x, y);
  }
  return sum / static_cast<double>(region.size().pixels());
}

}  // namespace tomoprep::test
