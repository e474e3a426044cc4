#include "data/phantom/detector.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "data/phantom/random.hpp"

namespace tomoprep::phantom {
namespace {

constexpr double kPedestal = 400;
constexpr double kReadNoise = 3;
constexpr double kHeel = 0.2;  // The beam's fall from the source's foot to the far edge.
constexpr int kChipsAcross = 8;

}  // namespace

Detector::Detector(const Geometry& geometry, Size size, const DetectorOptions& options)
    : options_(options), beam_(size), gain_(size), offset_(size), defects_(size) {
  // Each column has an amplifier of its own, and each read-out chip serves a block of columns.
  Random random(options.seed, Purpose::pattern);
  std::vector<double> column_gain(size.width);
  std::vector<double> column_offset(size.width);
  double chip_gain = 0;
  for (int x = 0; x < size.width; ++x) {
    if (x % std::max(1, size.width / kChipsAcross) == 0) chip_gain = random.uniform(0.94, 1.06);
    column_gain[x] = chip_gain * (1 + random.normal(0.01));
    column_offset[x] = kPedestal + random.normal(15);
  }
  const Axis across = other(geometry.sweep_axis);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const double from_foot =
          std::abs((across == Axis::x ? x : y) - geometry.foot_px[index(across)]) /
          size.along(across);
      beam_(x, y) = static_cast<float>(options.air_counts *
                                       (1 - (kHeel * std::min(1.0, from_foot * from_foot))));
      gain_(x, y) = static_cast<float>(column_gain[x] * (1 + random.normal(0.015)));
      offset_(x, y) = static_cast<float>(column_offset[x] + random.normal(5));
    }
  }
  plant_defects();
}

/// Isolated pixels, part of a column and a cluster, as real panels have.
void Detector::plant_defects() {
  const Size size = defects_.size;
  const auto isolated = std::llround(options_.defect_fraction * static_cast<double>(size.pixels()));
  if (isolated == 0) return;
  Random random(options_.seed, Purpose::defects);
  const auto plant = [&](int x, int y, bool stuck) {
    if (!size.contains(x, y)) return;
    defects_(x, y) = 1;
    gain_(x, y) = 0;
    if (stuck) offset_(x, y) = static_cast<float>(random.uniform(0.5, 1.5) * options_.air_counts);
  };
  for (long long i = 0; i < isolated; ++i) {
    const int x = random.below(size.width);
    plant(x, random.below(size.height), i % 2 == 1);
  }
  const int column = random.below(size.width);
  for (int y = 0; y < size.height / 2; ++y) plant(column, y, false);
  const int left = random.below(size.width);
  const int top = random.below(size.height);
  for (int i = 0; i < 9; ++i) plant(left + (i % 3), top + (i / 3), false);
}

template <class Transmission>
RawFrame Detector::expose(Purpose purpose, int frame, Transmission transmission) const {
  RawFrame raw(beam_.size);
  tbb::parallel_for(0, raw.size.height, [&](int y) {
    Random random(options_.seed, purpose, frame, y);
    for (int x = 0; x < raw.size.width; ++x) {
      double photons = beam_(x, y) * transmission(x, y);
      double counts = offset_(x, y);
      if (options_.noise) {
        photons = random.poisson(photons);
        counts += random.normal(kReadNoise);
      }
      counts += gain_(x, y) * photons;
      raw(x, y) = static_cast<std::uint16_t>(std::clamp(std::round(counts), 0.0, 65535.0));
    }
  });
  return raw;
}

RawFrame Detector::dark(int frame) const {
  return expose(Purpose::darks, frame, [](int, int) { return 0.0; });
}

RawFrame Detector::flat(int frame) const {
  return expose(Purpose::flats, frame, [](int, int) { return 1.0; });
}

RawFrame Detector::projection(int view, const Frame& line_integrals) const {
  return expose(Purpose::projections, view,
                [&](int x, int y) { return std::exp(-double{line_integrals(x, y)}); });
}

}  // namespace tomoprep::phantom
