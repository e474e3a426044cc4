#include "kernels/spectrum.hpp"

#include <algorithm>
#include <complex>
#include <kissfft/kissfft.hh>
#include <limits>

namespace tomoprep {
namespace {

/// Position i's weight for a line's first value is the sum of the taps that fall before the line;
/// for its last value, of those that fall after it.
std::vector<float> end_weights(std::span<const double> taps, int samples) {
  const int radius = static_cast<int>(taps.size() / 2);
  std::vector<float> weights(2 * static_cast<std::size_t>(samples));
  double before = 0;
  double after = 0;
  for (int distance = radius; distance > 0; --distance) {
    before += taps[radius - distance];
    after += taps[radius + distance];
    if (distance > samples) continue;
    weights[distance - 1] = static_cast<float>(before);
    weights[(2 * samples) - distance] = static_cast<float>(after);
  }
  return weights;
}

}  // namespace

int fast_length(int least) {
  int best = std::numeric_limits<int>::max();
  for (const int odd : {1, 3, 5, 7}) {
    int length = 16 * odd;
    while (length < least) length *= 2;
    best = std::min(best, length);
  }
  return best;
}

LineTables line_tables(std::span<const double> taps, int samples, Border border) {
  const int radius = static_cast<int>(taps.size() / 2);
  const bool reflects = border == Border::reflect;
  LineTables tables;
  tables.reach = std::min(radius, reflects ? samples : samples - 1);
  // The transform is circular, so the two ends of a line can share their zeros.
  tables.length = fast_length(samples + (tables.reach * (reflects ? 2 : 1)));
  if (border == Border::nearest) tables.end_weights = end_weights(taps, samples);

  std::vector<std::complex<double>> response(tables.length);
  for (int k = -radius; k <= radius; ++k) {
    int offset = k;
    if (reflects) {  // A reflected line repeats every 2 * samples.
      offset %= 2 * samples;
      if (std::abs(offset) > samples) offset += offset < 0 ? 2 * samples : -2 * samples;
    }
    if (std::abs(offset) > tables.reach) continue;
    response[(tables.length - offset) % tables.length] += taps[k + radius] / tables.length;
  }

  // In double, so that a response which cancels at low frequencies keeps its digits there.
  std::vector<std::complex<double>> spectrum(tables.length);
  kissfft<double>(tables.length, false).transform(response.data(), spectrum.data());
  tables.spectrum.reserve(spectrum.size());
  for (const std::complex<double> value : spectrum) {
    tables.spectrum.push_back({static_cast<float>(value.real()), static_cast<float>(value.imag())});
  }
  return tables;
}

}  // namespace tomoprep
