#include "kernels/spectrum.hpp"

#include <kissfft/kissfft.hh>

#include <algorithm>
#include <complex>
#include <limits>
#include <numbers>

namespace tomoprep {
namespace {

constexpr int kStride = LineFilter::InBlock::kStride;
constexpr int kPoints = LineFilter::InBlock::kPoints;

LineFilter::Complex narrowed(std::complex<double> value) {
  return {static_cast<float>(value.real()), static_cast<float>(value.imag())};
}

/// Returns the twiddle factors of cuda::BlockFft: the 16 x 16 table for its radix-16 steps, then
/// powers 1, 2, 4, 8 and 16 of each thread's root of unity for its radix-R step.
std::vector<LineFilter::Complex> twiddles_for(int length) {
  std::vector<LineFilter::Complex> twiddles;
  const auto add = [&](double turns) {
    twiddles.push_back(narrowed(std::polar(1.0, -2 * std::numbers::pi * turns)));
  };
  for (int t = 0; t < kStride; ++t) {
    const int power = t / 16 * (t % 16);
    add(power / double{kStride});
  }
  for (int power = 1; power <= 16; power *= 2) {
    for (int t = 0; t < kStride; ++t) add(power * t / static_cast<double>(length));
  }
  return twiddles;
}

}  // namespace

/// Transforms taps into a spectrum. It works in double, so that a response which cancels at low
/// frequencies keeps its digits there.
class LineTableMaker::Transform {
 public:
  explicit Transform(int length) : fft_(length, false), response_(length), spectrum_(length) {}

  /// Returns the spectrum of the taps within `most` of the centre, divided by the length. A
  /// reflected line of `mirrored` samples repeats after twice that many, so further taps fold in;
  /// `mirrored` is 0 for other borders.
  std::span<const std::complex<double>> of(std::span<const double> taps, int most, int mirrored) {
    const int size = static_cast<int>(response_.size());
    const int radius = static_cast<int>(taps.size() / 2);
    std::ranges::fill(response_, 0);
    for (int k = -radius; k <= radius; ++k) {
      int offset = k;
      if (mirrored > 0) {
        offset %= 2 * mirrored;
        if (std::abs(offset) > mirrored) offset += offset < 0 ? 2 * mirrored : -2 * mirrored;
      }
      if (std::abs(offset) <= most) response_[(size - offset) % size] += taps[k + radius] / size;
    }
    fft_.transform(response_.data(), spectrum_.data());
    return spectrum_;
  }

 private:
  kissfft<double> fft_;
  std::vector<std::complex<double>> response_;
  std::vector<std::complex<double>> spectrum_;
};

int fast_length(int least) {
  int best = std::numeric_limits<int>::max();
  for (const int odd : {1, 3, 5, 7}) {
    int length = 16 * odd;
    while (length < least) length *= 2;
    best = std::min(best, length);
  }
  return best;
}

LineTableMaker::LineTableMaker(std::span<const double> taps, int samples, Border border,
                               bool in_block)
    : samples_(samples), border_(border) {
  const bool reflects = border == Border::reflect;
  reach = std::min(static_cast<int>(taps.size() / 2), reflects ? samples : samples - 1);
  // The transform is circular, so the two ends of a line can share their zeros.
  length = fast_length(samples + (reach * (reflects ? 2 : 1)));
  whole_ = std::make_unique<Transform>(length);
  if (in_block && samples <= kPoints && !reflects &&
      std::equal(taps.begin(), taps.end(), taps.rbegin())) {
    block_radix = 4;
    while (block_radix * kStride < samples) block_radix *= 2;
    in_block_ = std::make_unique<Transform>(2 * block_radix * kStride);
    block_twiddles = twiddles_for(2 * block_radix * kStride);
  }
}

LineTableMaker::~LineTableMaker() = default;

void LineTableMaker::make(std::span<const double> taps, LineTables& tables) {
  tables.spectrum.resize(length);
  std::ranges::transform(whole_->of(taps, reach, border_ == Border::reflect ? samples_ : 0),
                         tables.spectrum.begin(), narrowed);
  if (border_ == Border::nearest) add_end_weights(taps, tables);
  if (in_block_) add_block_spectrum(taps, tables.block_spectrum);
}

/// Position i's weight for a line's first value is the sum of the taps that fall before the line;
/// for its last value, of those that fall after it.
void LineTableMaker::add_end_weights(std::span<const double> taps, LineTables& tables) const {
  tables.first_weights.resize(samples_);
  tables.last_weights.resize(samples_);
  const int radius = static_cast<int>(taps.size() / 2);
  double before = 0;
  double after = 0;
  for (int distance = radius; distance > 0; --distance) {
    before += taps[radius - distance];
    after += taps[radius + distance];
    if (distance > samples_) continue;
    tables.first_weights[distance - 1] = static_cast<float>(before);
    tables.last_weights[samples_ - distance] = static_cast<float>(after);
  }
}

/// Stores the spectrum in the order of cuda::BlockFft's threads. Thread 16 r + k2 ends up with the
/// bins r % radix + radix (k2 + 16 k3) of the even half, then of the odd half, and loads four k3 at
/// a time.
void LineTableMaker::add_block_spectrum(std::span<const double> taps, std::vector<float>& gains) {
  gains.resize(std::size_t{2} * kPoints);
  const auto bins = in_block_->of(taps, samples_ - 1, 0);
  for (int i = 0; i < std::ssize(gains); ++i) {
    const int thread = i / 4 % kStride;
    const int k3 = (i % 4) + (4 * (i / (4 * kStride) % 4));
    const int bin = (thread / 16 % block_radix) + (block_radix * ((thread % 16) + (16 * k3)));
    gains[i] = static_cast<float>(bins[(2 * bin) + (i / kPoints)].real());
  }
}

}  // namespace tomoprep
