#pragma once

#include <string>

#include "tests/reference/image.hpp"

namespace reference {

Picture separable(const Picture& in, const Line& taps_x, const Line& taps_y,
                  const std::string& border = "reflect");
Picture gaussian(const Picture& in, double sigma_x, double sigma_y,
                 const std::string& border = "reflect");

/// `a` has a value for each pixel.
Picture recurrence(const Picture& in, const Picture& a, double b, char axis,
                   const std::string& direction, bool steady);

/// `per_photon` is the value of one photon, or 0 to take no account of noise.
Picture despeckle(const Picture& in, int size, double threshold, const std::string& mode,
                  double per_photon = 0);

/// In counts, of which a photon gives `a`, with the read noise `s`, for `k` times the dose.
Picture denoise(const Picture& in, double a, double s, double k);

/// By plain discrete Fourier transforms, of the frame extended to `period_x` by `period_y`. The
/// ranges are in pixels.
Picture deglare(const Picture& in, double fraction, double range_x, double range_y, int period_x,
                int period_y);

struct Scatter {
  Line widths;  ///< In the pitch's unit.
  Line amplitudes;
  double alpha = 1;
  double beta = 1;
  int iterations = 8;
  double max_fraction = 0.9;
  double pitch_x = 1;
  double pitch_y = 1;
};

/// At full resolution. Nothing scatters where `excluded` is non-zero.
Picture scatter(const Picture& in, const Scatter& model, const Picture& excluded);

struct Ramp {
  std::string window = "ram_lak";
  double cutoff = 1;
  std::string pad = "edge";
  char axis = 'x';
  double pitch = 1;
  double slice_cutoff = 0;  ///< 0 for none.
  double angle = 0;         ///< In degrees.
};

/// Its taps come from numerical integration of the definition.
Picture ramp(const Picture& in, const Ramp& ramp);

}  // namespace reference
