#pragma once

#include <array>
#include <cstdint>

#include "base/order_statistics.hpp"
#include "kernels/portable.hpp"

namespace tomoprep {

/// The brightest peak of a view's histogram.
struct Peak {
  float level = 0;     ///< The mean of the peak's pixels. 0 if no pixel is positive.
  bool clear = false;  ///< Whether the peak is narrow, with few brighter pixels.
  /// The number of pixels at the greatest input value, if they are a large part of the peak and the
  /// rest of the frame has noise. Otherwise 0.
  std::uint32_t clipped = 0;
  float clip = 0;  ///< The greatest input value.
};

/// The greatest positive input value, and how many pixels have it.
struct alignas(8) Top {
  float value = 0;
  std::uint32_t count = 0;

  TOMOPREP_PORTABLE Top operator+(Top other) const {
    if (value == other.value) return {value, count + other.count};
    return value > other.value ? *this : other;
  }
};

/// A histogram with logarithmic bins. A bin is a float's exponent and its first six fraction bits,
/// so bins are about 1% wide at any scale and need no earlier pass for the range. Each also sums
/// its values' remaining bits, which makes its mean exact. All sums are integers, and so do not
/// depend on their order.
struct Histogram {
  static constexpr int kBins = 4096;
  static constexpr int kRestBits = 17;
  /// Bin 0 starts at 2^-24, and also takes all values under that.
  static constexpr int kFirstBin = (127 - 24) << 6;

  std::array<std::uint32_t, kBins> counts;
  std::array<unsigned long long, kBins> rests;
  Top top;
  /// Local extrema in the middle two of each four input values: a sign of noise.
  std::uint32_t zigzags;

  TOMOPREP_PORTABLE static std::uint32_t zigzags_in(const float* four) {
    return (is_zigzag(four[0], four[1], four[2]) ? 1 : 0) +
           (is_zigzag(four[1], four[2], four[3]) ? 1 : 0);
  }

  TOMOPREP_PORTABLE static int bin_of(float value) {
    const int bin = (bits_as<std::int32_t>(value) >> kRestBits) - kFirstBin;
    return bin < 0 ? 0 : (bin < kBins ? bin : kBins - 1);
  }
  TOMOPREP_PORTABLE static std::uint32_t rest_of(float value) {
    return bits_as<std::uint32_t>(value) & ((1U << kRestBits) - 1);
  }
  /// Returns the least value in a bin.
  TOMOPREP_PORTABLE static float edge(int bin) {
    return bits_as<float>((bin + kFirstBin) << kRestBits);
  }

  /// Counts the pixels within 2.5% of a bin's centre: a window wide enough to smooth out integer
  /// quantisation and noise.
  [[nodiscard]] TOMOPREP_PORTABLE float density(int bin) const {
    const float centre = (edge(bin) + edge(bin + 1)) / 2;
    const float low = centre / 1.025F;
    const float high = centre * 1.025F;
    float sum = 0;
    for (int i = bin_of(low); i <= bin_of(high); ++i) {
      const float share =
          (at_most(edge(i + 1), high) - at_least(edge(i), low)) / (edge(i + 1) - edge(i));
      if (i > 0) sum += share * static_cast<float>(counts[i]);
    }
    return sum;
  }

  /// Finds the brightest peak, by going down from the brightest value to the first peak that the
  /// density falls away from. The tallest peak is often the patient, and hot pixels make peaks too
  /// slight to count.
  /// `pixels` is the sum of the counts, and `last` the highest bin that has any.
  [[nodiscard]] TOMOPREP_PORTABLE Peak brightest_peak(std::uint32_t pixels, int last) const {
    constexpr float kFall = 0.6F;
    constexpr float kSubstantial = 0.01F;
    const auto total = static_cast<float>(pixels);
    if (last == 0) return {};
    int summit = last;
    float height = 0;
    int low = last;
    for (; low > 0; --low) {
      const float here = density(low);
      if (here < kFall * height && height >= kSubstantial * total) break;
      summit = here > height ? low : summit;
      height = at_least(here, height);
    }
    int high = summit;
    while (high < last && density(high + 1) >= kFall * height) ++high;
    for (low = summit; low > 1 && density(low - 1) >= kFall * height;) --low;

    double count = 0;
    double sum = 0;
    for (int bin = low; bin <= high; ++bin) {
      count += counts[bin];
      sum += (static_cast<double>(counts[bin]) * edge(bin)) +
             (static_cast<double>(rests[bin]) * (edge(bin + 1) - edge(bin)) / (1 << kRestBits));
    }
    const float level = count > 0 ? static_cast<float>(sum / count) : edge(summit);
    float brighter = 0;
    for (int bin = bin_of(1.3F * level); bin <= last; ++bin)
      brighter += static_cast<float>(counts[bin]);
    // The heel effect and a detector's gain pattern spread the open beam over up to 40%.
    const bool clear = height >= kSubstantial * total && edge(high) < 1.4F * edge(low) &&
                       brighter < 2 * kSubstantial * total;
    return {level, clear, is_clipped(low, last, total) ? top.count : 0, top.value};
  }

 private:
  /// Whether the greatest value is a spike among the pixels from the bin `low` up.
  [[nodiscard]] TOMOPREP_PORTABLE bool is_clipped(int low, int last, float total) const {
    const auto spike = static_cast<float>(top.count);
    if (spike < 16 || spike < 0.01F * total) return false;
    float bright = 0;
    for (int bin = low; bin <= last; ++bin) bright += static_cast<float>(counts[bin]);
    return spike >= 0.2F * bright && is_noisy(2.0 * zigzags, total - spike);
  }
};

}  // namespace tomoprep
