#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tomoprep {

/// What the kernels count in each view.
enum class Counter : std::uint8_t {
  non_finite,          ///< NaN or infinite input samples, which are read as 0.
  saturated,           ///< Input samples at or above the saturation level.
  outside,             ///< Pixels outside the collimator's field.
  clamped,             ///< Pixels under the logarithm's floor.
  clamped_in_corners,  ///< Clamped pixels in the frame's corners.
  clamped_in_middle,   ///< Clamped pixels in the frame's middle.
  overflowed,          ///< Results beyond the range of the output's type.
  not_normalized,      ///< Normalisations that had no positive divisor.
  no_air,              ///< Air searches that found no air, or no clear peak.
  air_saturated,       ///< Air searches that found a saturated peak.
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

/// How many of a plan's air searches can have their levels judged over a whole stack. Any further
/// search uses only the current and earlier views.
inline constexpr int kAirSearches = 2;
using AirLevels = std::array<float, kAirSearches>;

/// What a search for the air level has found in one view.
struct AirReading {
  float peak = 0;   ///< The level of the view's brightest peak. 0 if no pixel is positive.
  float ratio = 0;  ///< The view's brightness over the previous view's. 0 if unclear.
  float mas = 0;    ///< The exposure that the level is taken to follow.
  float level = 0;  ///< The air level that the view was divided by.

  bool operator==(const AirReading&) const = default;
};

/// The figures of one view.
struct ViewCounts : Tally<std::uint32_t> {
  std::array<AirReading, kAirSearches> air{};
  // The host works these out from the counters and the view's survey.
  float mean = 0;
  float region_mean = 0;
  std::uint32_t flags = 0;

  bool operator==(const ViewCounts&) const = default;
};

/// A view's row in the angle table. The host fills it, so no kernel evaluates a sine or a cosine.
struct alignas(8) Angles {
  float source_u = 0;  ///< The source's offset from the foot along the sweep axis, in mm.
  float source_z = 0;  ///< The source's height above the detector, in mm.
  float sin_ray = 0;   ///< Sine of the angle between the central ray and the detector's normal.
  float cos_ray = 1;
  // The next two are 0 on a trajectory, and serve free poses.
  float source_v = 0;  ///< The source's offset from the foot across the sweep, in mm.
  float ray_v = 0;     ///< The central ray's part across the sweep.
};

struct ViewProjection;

/// The parameters that differ from view to view. Kernels read them at run time, so a CUDA graph is
/// never rebuilt.
struct alignas(16) View {
  const std::byte* input = nullptr;
  std::uint32_t input_pitch = 0;  ///< Bytes from row to row.
  int elapsed = 0;                ///< Frame periods since the last view; 0 resets state.
  std::byte* output = nullptr;
  std::uint32_t output_pitch = 0;
  Angles angles;
  ViewCounts* counts = nullptr;  ///< The start of the view's ViewReadings.
  std::uint8_t* thumbnail = nullptr;
  const ViewProjection* projection = nullptr;  ///< Set by an executor that makes slices.
  float mas = 1;
  float first_mas = 1;     ///< The planned mAs of the sweep's first view.
  AirLevels air_levels{};  ///< Levels judged over the whole stack; 0 leaves one to the search.
};

/// The most views that one launch covers.
inline constexpr int kMaxLaunchViews = 32;

}  // namespace tomoprep
