#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tomoprep {

/// What the kernels count in each view.
enum class Counter : std::uint8_t {
  non_finite,          ///< Input samples that were read as 0.
  saturated,           ///< Input samples at or above the saturation level.
  outside,             ///< Pixels outside the collimator's field.
  clamped,             ///< Pixels under the logarithm's floor,
  clamped_in_corners,  ///< those of them in the frame's corners,
  clamped_in_middle,   ///< and those in its middle.
  overflowed,          ///< Results beyond the output's type.
  not_normalized,      ///< Normalisations that had no positive divisor.
  no_air,              ///< Searches for the air level that found no air, or no clear peak,
  air_saturated,       ///< or a saturated one.
};
inline constexpr int kCounters = static_cast<int>(Counter::air_saturated) + 1;

template <class T>
struct Tally {
  std::array<T, kCounters> values{};

  constexpr T& operator[](Counter counter) { return values[static_cast<int>(counter)]; }
  constexpr T operator[](Counter counter) const { return values[static_cast<int>(counter)]; }

  template <class U>
  constexpr Tally& operator+=(const Tally<U>& other) {
    for (int i = 0; i < kCounters; ++i) values[i] += other.values[i];
    return *this;
  }
  bool operator==(const Tally&) const = default;
};

/// So many of a plan's searches for the air level can be judged over a whole stack. Any later one
/// only looks back.
inline constexpr int kAirSearches = 2;
using AirLevels = std::array<float, kAirSearches>;

/// What a search for the air level has found in one view.
struct AirReading {
  float peak = 0;   ///< The level of the view's brightest peak. 0 if no pixel is positive.
  float ratio = 0;  ///< The view's brightness over that of the view before. 0 if that is unclear.
  float mas = 0;    ///< The exposure that the level is taken to follow.
  float level = 0;  ///< What the view was divided by.

  bool operator==(const AirReading&) const = default;
};

/// All that the kernels tell the host of one view.
struct ViewCounts : Tally<std::uint32_t> {
  std::array<AirReading, kAirSearches> air{};

  bool operator==(const ViewCounts&) const = default;
};

/// A view's row in the angle table. The host fills it, so no kernel evaluates a sine or a cosine.
struct alignas(16) Angles {
  float source_u = 0;  ///< mm from the foot along the sweep axis.
  float source_z = 0;  ///< mm above the detector.
  float sin_ray = 0;   ///< Of the angle between the central ray and the detector's normal.
  float cos_ray = 1;
};

/// All that differs from view to view. Kernels read it at run time, so a graph is never rebuilt.
struct alignas(16) View {
  const std::byte* input = nullptr;
  std::uint32_t input_pitch = 0;  ///< Bytes from row to row.
  int elapsed = 0;                ///< Frame periods since the last view; 0 starts state afresh.
  std::byte* output = nullptr;
  std::uint32_t output_pitch = 0;
  Angles angles;
  ViewCounts* counts = nullptr;
  float mas = 1;
  float first_mas = 1;     ///< As planned for the sweep's first view.
  AirLevels air_levels{};  ///< As judged over the whole stack. 0 leaves it to the search.
};

/// The most views that one launch covers.
inline constexpr int kMaxLaunchViews = 32;

}  // namespace tomoprep
