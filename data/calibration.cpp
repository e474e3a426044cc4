#include "data/calibration.hpp"

#include <cmath>

#include "base/order_statistics.hpp"

namespace tomoprep {

double CalibrationMaps::noise_of_response(int frames) const {
  return dark_noise * std::sqrt((1.0 / std::max(darks, 1)) + (1.0 / std::max(frames, 1)));
}

void CalibrationMaps::change_levels(const Change& change) {
  if (!dark.empty()) dark = change(dark);
  if (!flat.empty()) flat = change(flat);
  if (flat_of_view)
    flat_of_view = [change, read = flat_of_view](int view) { return change(read(view)); };
}

void CalibrationMaps::scale_count(const Change& change, Size size) {
  FloatFrame above = dark.empty() ? FloatFrame(size) : dark;
  const FloatFrame base = change(above);
  for (float& value : above.pixels) value += static_cast<float>(count);
  above = change(above);
  std::vector<float> steps;
  for (const std::size_t i : spread_indices(size.pixels(), 4096)) {
    const float step = std::abs(above.pixels[i] - base.pixels[i]);
    steps.push_back(std::isfinite(step) ? step : 0);
  }
  const double step = quantile(steps, 0.5);
  for (double* figure : {&dark_noise, &noise.read_noise, &noise.counts_per_photon})
    *figure *= count > 0 ? step / count : 0;
  count = step;
}

}  // namespace tomoprep
