#include "kernels/spectrum.hpp"

#include <algorithm>
#include <complex>
#include <kissfft/kissfft.hh>
#include <limits>
#include <numbers>

namespace tomoprep {
namespace {

/// Position i's weight for a line's first value is the sum of the taps that fall before the line;
/// for its last value, of those that fall after it.
void add_end_weights(std::span<const double> taps, int samples, LineTables& tables) {
  const int radius = static_cast<int>(taps.size() / 2);
  tables.first_weights.resize(samples);
  tables.last_weights.resize(samples);
  double before = 0;
  double after = 0;
  for (int distance = radius; distance > 0; --distance) {
    before += taps[radius - distance];
    after += taps[radius + distance];
    if (distance > samples) continue;
    tables.first_weights[distance - 1] = static_cast<float>(before);
    tables.last_weights[samples - distance] = static_cast<float>(after);
  }
}

/// Of the taps within `reach` of the centre, divided by `length`. A reflected line of `mirrored`
/// samples repeats after twice that many, so further taps fold in.
///
/// In double, so that a response which cancels at low frequencies keeps its digits there.
std::vector<std::complex<double>> spectrum_of(std::span<const double> taps, int length, int reach,
                                              int mirrored) {
  const int radius = static_cast<int>(taps.size() / 2);
  std::vector<std::complex<double>> response(length);
  for (int k = -radius; k <= radius; ++k) {
    int offset = k;
    if (mirrored > 0) {
      offset %= 2 * mirrored;
      if (std::abs(offset) > mirrored) offset += offset < 0 ? 2 * mirrored : -2 * mirrored;
    }
    if (std::abs(offset) <= reach)
      response[(length - offset) % length] += taps[k + radius] / length;
  }
  std::vector<std::complex<double>> spectrum(length);
  kissfft<double>(length, false).transform(response.data(), spectrum.data());
  return spectrum;
}

LineFilter::Complex turned(double turns) {
  const std::complex<double> root = std::polar(1.0, -2 * std::numbers::pi * turns);
  return {static_cast<float>(root.real()), static_cast<float>(root.imag())};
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
  if (border == Border::nearest) add_end_weights(taps, samples, tables);

  const auto spectrum = spectrum_of(taps, tables.length, tables.reach, reflects ? samples : 0);
  tables.spectrum.reserve(spectrum.size());
  for (const std::complex<double> value : spectrum) {
    tables.spectrum.push_back({static_cast<float>(value.real()), static_cast<float>(value.imag())});
  }
  return tables;
}

InBlockTables in_block_tables(std::span<const double> taps, int samples, Border border) {
  constexpr int kStride = LineFilter::InBlock::kStride;
  if (samples > LineFilter::InBlock::kPoints || border == Border::reflect ||
      !std::equal(taps.begin(), taps.end(), taps.rbegin())) {
    return {};
  }
  InBlockTables tables;
  tables.radix = 4;
  while (tables.radix * kStride < samples) tables.radix *= 2;
  const int length = 2 * tables.radix * kStride;

  // Thread 16 r + k2 ends up with the bins r % radix + radix (k2 + 16 k3) of the even half, then of
  // the odd half, and loads four k3 at a time.
  const auto spectrum = spectrum_of(taps, length, samples - 1, 0);
  tables.spectrum.resize(2 * LineFilter::InBlock::kPoints);
  for (int i = 0; i < std::ssize(tables.spectrum); ++i) {
    const int thread = i / 4 % kStride;
    const int k3 = (i % 4) + (4 * (i / (4 * kStride) % 4));
    const int bin = (thread / 16 % tables.radix) + (tables.radix * ((thread % 16) + (16 * k3)));
    tables.spectrum[i] =
        static_cast<float>(spectrum[(2 * bin) + (i / LineFilter::InBlock::kPoints)].real());
  }
  // The second step's table, then powers 1, 2, 4, 8 and 16 of each thread's root for the first.
  for (int t = 0; t < kStride; ++t) {
    const int power = t / 16 * (t % 16);
    tables.twiddles.push_back(turned(power / double{kStride}));
  }
  for (int power = 1; power <= 16; power *= 2) {
    for (int t = 0; t < kStride; ++t)
      tables.twiddles.push_back(turned(power * t / static_cast<double>(length)));
  }
  return tables;
}

}  // namespace tomoprep
