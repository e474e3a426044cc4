#pragma once

#include <numbers>
#include <string_view>

#include "kernels/memory.hpp"

namespace tomoprep {

/// Lowers photon and read noise: Anscombe's transform to unit variance, non-local means, Mäkitalo
/// and Foi's unbiased inverse, and a blend with the input. The border is `reflect`.
struct NonLocalMeans {
  static constexpr std::string_view kName = "non-local means";
  static constexpr int kSearch = 3;           ///< The radius of the window that is averaged.
  static constexpr int kReach = kSearch + 1;  ///< With the 3 x 3 patches that are compared.

  /// Transformed values are scaled so that a patch's squared differences add up to the exponent of
  /// a power of 2. Noise alone gives kExpected.
  static constexpr float kScale = 0.400374136F;  // sqrt(log2(e) / 9)
  static constexpr float kExpected = 2 * std::numbers::log2e_v<float>;

  struct Noise {
    float photon = 1;         ///< The value of one photon: in counts, or in the frame's units.
    float read_variance = 0;  ///< In photons squared.
  };

  Table<Noise> noise;      ///< In counts.
  Table<float> per_count;  ///< The frame's value for one count.
  float dose_factor = 1;

  [[nodiscard]] TOMOPREP_PORTABLE Noise noise_in(PlanMemory memory) const {
    const float photon = memory.at(noise)->photon * *memory.at(per_count);
    return {photon > 0 ? photon : 1, memory.at(noise)->read_variance};
  }

  TOMOPREP_PORTABLE static float transformed(float x, float per_photon, Noise own) {
    return 2 * kScale *
           __builtin_sqrtf(at_least(mad(x, per_photon, 0.375F + own.read_variance), 0));
  }

  /// A neighbour's weight, from its patch's squared differences less kExpected.
  TOMOPREP_PORTABLE static float weight(float excess) {
#ifdef __CUDA_ARCH__
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(-excess));
    return __saturatef(power);
#else
    // 2^-x = 2^-n 2^f with |f| <= 1/2. Taylor's series is right to 1e-7 there, and vectorises.
    const float x = at_most(at_least(excess, 0), 60);
    const auto n = static_cast<std::int32_t>(x + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
    const float t = (static_cast<float>(n) - x) * std::numbers::ln2_v<float>;
    float sum = 1.0F / 720;
    for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
      sum = mad(sum, t, term);
    return sum * bits_as<float>((127 - n) << 23);
#endif
  }

  /// The result for the pixel x, from the weighted mean of the transformed values around it.
  [[nodiscard]] TOMOPREP_PORTABLE float blend(float x, float mean, Noise own) const {
    // The inverse is 0 at sqrt(1.5). Its series diverges below that, where there is no signal.
    constexpr float kRoot = 1.22474487F;
    const float g = at_least(mean * (1 / kScale), kRoot);
    const float r = reciprocal(g);
    const float series = mad(r, mad(r, mad(r, 5 * kRoot / 8, -11.0F / 8), kRoot / 4), -0.125F);
    const float y = at_least(mad(g, g / 4, series) - own.read_variance, 0);
    const float variance = y + own.read_variance;
    const float read_share = variance > 0 ? own.read_variance / variance : 0;
    const float inverse = 1 / dose_factor;
    const float kept = __builtin_sqrtf(inverse * mad(read_share, inverse - 1, 1));
    return mad(kept, x, (1 - kept) * y * own.photon);
  }

  bool operator==(const NonLocalMeans&) const = default;
};

}  // namespace tomoprep
