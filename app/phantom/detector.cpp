#include "app/phantom/detector.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "app/phantom/random.hpp"

namespace tomoprep::phantom {
namespace {

constexpr float kPedestal = 400;
constexpr float kReadNoise = 3;
// The heel effect: the fraction by which the beam falls from the source's foot to the far edge.
constexpr double kHeel = 0.2;
constexpr int kChipsAcross = 8;

}  // namespace

Detector::Detector(Geometry geometry, Size size, DetectorOptions options)
    : geometry_(std::move(geometry)),
      options_(std::move(options)),
      beam_(size, static_cast<float>(options_.air_counts)),
      gain_(size, 1),
      offset_(size, kPedestal),
      droop_(size, static_cast<float>(options_.faults.nonlinearity)),
      read_noise_(size, kReadNoise) {
  if (!options_.uniform) make_patterns();
  if (options_.defects.empty()) choose_defects();
  plant_defects();
}

/// Makes the heel and the fixed patterns of gain, offset and nonlinearity. Each column has its own
/// amplifier, and each read-out chip serves a block of columns.
void Detector::make_patterns() {
  const Size size = beam_.size;
  Random random(options_.seed, Purpose::pattern);
  std::vector<double> column_gain(size.width);
  std::vector<double> column_offset(size.width);
  double chip_gain = 0;
  for (int x = 0; x < size.width; ++x) {
    if (x % std::max(1, size.width / kChipsAcross) == 0) chip_gain = random.uniform(0.94, 1.06);
    column_gain[x] = chip_gain * (1 + random.normal(0.01));
    column_offset[x] = random.normal(15);
  }
  const Axis across = other(geometry_.sweep_axis);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const double from_foot =
          ((across == Axis::x ? x : y) - geometry_.foot_px[index(across)]) / size.along(across);
      beam_(x, y) *= static_cast<float>(1 - (kHeel * std::min(1.0, from_foot * from_foot)));
      gain_(x, y) = static_cast<float>(column_gain[x] * (1 + random.normal(0.015)));
      offset_(x, y) += static_cast<float>(column_offset[x] + random.normal(5));
      droop_(x, y) *= static_cast<float>(random.uniform(0.7, 1.3));
    }
  }
}

/// Picks random defects like a real panel's: isolated pixels, part of a column and a cluster.
void Detector::choose_defects() {
  const Size size = beam_.size;
  Mask& defects = options_.defects = Mask(size);
  const auto isolated = std::llround(options_.defect_fraction * static_cast<double>(size.pixels()));
  if (isolated == 0) return;
  Random random(options_.seed, Purpose::defects);
  for (long long i = 0; i < isolated; ++i) {
    const int x = random.below(size.width);
    defects(x, random.below(size.height)) = 1;
  }
  const int column = random.below(size.width);
  for (int y = 0; y < size.height / 2; ++y) defects(column, y) = 1;
  const int left = random.below(size.width);
  const int top = random.below(size.height);
  for (int y = top; y < std::min(top + 3, size.height); ++y) {
    for (int x = left; x < std::min(left + 3, size.width); ++x) defects(x, y) = 1;
  }
}

/// Makes each defective pixel dead, stuck, weak, hot or noisy, at random.
void Detector::plant_defects() {
  Random random(options_.seed, Purpose::defects, 1);
  for (std::size_t i = 0; i < beam_.pixels.size(); ++i) {
    if (options_.defects.pixels[i] == 0) continue;
    const int kind = random.below(5);
    const auto severity = static_cast<float>(random.uniform(0.3, 0.7));
    if (kind <= 1) gain_.pixels[i] = 0;
    if (kind == 1) offset_.pixels[i] = 2 * severity * static_cast<float>(options_.air_counts);
    if (kind == 2) gain_.pixels[i] *= severity;
    if (kind == 3) offset_.pixels[i] += 2000 * severity;
    if (kind == 4) read_noise_.pixels[i] *= 30 * severity;
  }
}

FloatFrame Detector::absorb(FloatFrame transmitted, double exposure) const {
  for (std::size_t i = 0; i < beam_.pixels.size(); ++i)
    transmitted.pixels[i] *= beam_.pixels[i] * static_cast<float>(exposure);
  options_.faults.add_glare(transmitted, geometry_);
  return transmitted;
}

FloatFrame Detector::flood() const {
  return absorb(options_.collimated_flats ? options_.faults.aperture(geometry_, beam_.size)
                                          : FloatFrame(beam_.size, 1),
                1);
}

double Detector::counts(std::size_t pixel, double photons) const {
  return offset_.pixels[pixel] + (gain_.pixels[pixel] * photons *
                                  (1 - (droop_.pixels[pixel] * photons / options_.air_counts)));
}

FloatFrame Detector::response(FloatFrame photons) const {
  for (std::size_t i = 0; i < photons.pixels.size(); ++i)
    photons.pixels[i] = static_cast<float>(counts(i, photons.pixels[i]));
  return photons;
}

RawFrame Detector::read_out(const FloatFrame& photons, Purpose purpose, int frame) const {
  const Faults& faults = options_.faults;
  const double top = faults.saturation > 0 ? faults.saturation : 65535;
  RawFrame raw(beam_.size);
  tbb::parallel_for(0, raw.size.height, [&](int y) {
    Random random(options_.seed, purpose, frame, y);
    for (int x = 0; x < raw.size.width; ++x) {
      double value = counts((static_cast<std::size_t>(y) * raw.size.width) + x,
                            options_.noise ? random.poisson(photons(x, y)) : photons(x, y));
      if (options_.noise) value += random.normal(read_noise_(x, y));
      if (faults.hits > 0 && random.uniform(0, 1) < faults.hits)
        value += random.uniform(0.2, 1) * options_.air_counts;
      raw(x, y) = static_cast<std::uint16_t>(std::clamp(std::round(value), 0.0, top));
    }
  });
  return raw;
}

}  // namespace tomoprep::phantom
