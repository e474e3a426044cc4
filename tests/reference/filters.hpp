#pragma once

#include <string>

#include "tests/reference/image.hpp"

namespace reference {

Image separable(const Image& in, const Line& taps_x, const Line& taps_y,
                const std::string& border = "reflect");
Image gaussian(const Image& in, double sigma_x, double sigma_y,
               const std::string& border = "reflect");

/// `a` has a value for each pixel.
Image recurrence(const Image& in, const Image& a, double b, char axis, const std::string& direction,
                 bool steady);

struct Ramp {
  std::string window = "ram_lak";
  double cutoff = 1;
  std::string pad = "edge";
  char axis = 'x';
  double pitch = 1;
};

/// Its taps come from numerical integration of the definition.
Image ramp(const Image& in, const Ramp& ramp);

}  // namespace reference
