#pragma once

// The level of the unattenuated beam, followed from view to view.
//
// A view's brightest peak is air if the object leaves any uncovered. Where it does not, the peak
// drops while the view's other pixels stay as they were; where the exposure drops, all pixels drop
// with it. A sparse grid of samples tells the two apart.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "data/frame.hpp"
#include "kernels/histogram.hpp"
#include "kernels/memory.hpp"
#include "kernels/pixel_mask.hpp"
#include "kernels/view.hpp"

namespace tomoprep {

/// Small squares of pixels on a grid over the frame.
struct AirSamples {
  static constexpr int kSide = 16;
  static constexpr int kCount = kSide * kSide;
  static constexpr int kSquare = 4;

  std::array<float, kCount> means;

  /// Returns the rectangle of square `index`. It starts on a multiple of kSquare along x.
  static constexpr Rect square(int index, Size size) {
    const int x = ((2 * (index % kSide)) + 1) * size.width / (2 * kSide) / kSquare * kSquare;
    const int y = ((2 * (index / kSide)) + 1) * size.height / (2 * kSide);
    return {x, y, std::min(+kSquare, size.width - x), std::min(+kSquare, size.height - y)};
  }

  /// Returns `now` / `before`; 0 if neither sample has signal, and -1 if only one has.
  TOMOPREP_PORTABLE static float ratio(float before, float now) {
    if (before > 0 && now > 0) return now / before;
    return before > 0 || now > 0 ? -1 : 0;
  }

  /// Returns `ratios[index]` if it is the median of the positive ratios, and at least two fifths of
  /// the non-zero ratios are within a factor of 2 of it. Otherwise returns 0.
  TOMOPREP_PORTABLE static float if_median(const float* ratios, int index) {
    const float own = ratios[index];
    if (!(own > 0)) return 0;
    int lit = 0;
    int positive = 0;
    int rank = 0;
    int alike = 0;
    for (int i = 0; i < kCount; ++i) {
      const float other = ratios[i];
      lit += other != 0 ? 1 : 0;
      positive += other > 0 ? 1 : 0;
      rank += other > 0 && (i < index ? other <= own : other < own) ? 1 : 0;
      alike += other > 0.5F * own && other < 2 * own ? 1 : 0;
    }
    // Against a view of noise alone, about a quarter of the ratios are alike.
    return rank == positive / 2 && 5 * alike >= 2 * lit ? own : 0;
  }
};

/// The air level's track through the views so far. All members are 0 before the first view.
struct AirTrack {
  float expected;     ///< The air level in the last view, as seen or as predicted.
  float mas;          ///< The last view's mAs.
  float air_per_mas;  ///< The air level per mAs in the last view that showed air.

  /// Advances the track to the next view, and returns whether that view's peak is air.
  TOMOPREP_PORTABLE bool follow(const AirReading& next) {
    constexpr float kLeastShare = 0.75F;
    const float by_mas = mas > 0 ? next.mas / mas : 0;
    const float predicted = expected * (next.ratio > 0 ? next.ratio : by_mas);
    const bool shows_air =
        next.peak > 0 && next.peak >= kLeastShare * at_most(predicted, air_per_mas * next.mas);
    expected = shows_air ? next.peak : predicted;
    mas = next.mas;
    if (shows_air) air_per_mas = next.peak / next.mas;
    return shows_air;
  }
};

/// Finds each view's air level. It writes no image.
struct HistogramSearch {
  static constexpr std::string_view kName = "histogram";

  /// A view's intermediate results, handed from one phase of the search to the next.
  struct Found {
    AirSamples samples;
    Peak peak;
    float ratio;
  };

  /// The state that is carried from one view to the next.
  struct History {
    AirSamples samples;
    AirTrack track;
  };

  Rect region;
  PixelMask excluded;
  PerView<Histogram> histogram;  ///< Each launch leaves it cleared for the next.
  PerView<Found> found;
  Carried<History> history;
  PerView<float> scale;  ///< The result: 1 over the air level, or 0 if there is no level.
  PerView<float> floor;  ///< `half_count` times `scale`, and at least `least_floor`.

  int search = 0;  ///< The index of this search among the plan's air searches.
  bool follows_mas = false;
  /// Whether a spike at the greatest value means saturation, if the pass reads the input frame, and
  /// if it reads a PassImage.
  bool frame_clips = false;
  bool image_clips = false;
  float saturation = 0;        ///< Input values from here up have been counted as saturated.
  Table<float> clipped_level;  ///< A peak from here up is saturated.
  Table<float> half_count;
  float least_floor = 0;

  /// The histogram takes every so many rows of the region, which leaves it about a million pixels.
  /// The step is odd, so that it does not follow a pattern of the panel's read-out.
  [[nodiscard]] constexpr int row_step() const {
    return static_cast<int>(region.size().pixels() >> 20) | 1;
  }
  [[nodiscard]] constexpr int rows() const { return divide_up(region.height, row_step()); }

  [[nodiscard]] bool can_clip(bool reads_frame) const {
    return reads_frame ? frame_clips : image_clips;
  }

  /// Decides a view's air level, and writes its scale, floor and counters. This is the search's
  /// last phase, and must take the views in order.
  TOMOPREP_PORTABLE void settle(const View& view, PlanMemory memory, bool can_clip) const {
    const Peak peak = memory.at(found)->peak;
    AirTrack& track = memory.at(history)->track;
    if (view.elapsed == 0) track = {};
    AirReading reading{peak.level, view.elapsed == 0 ? 0 : memory.at(found)->ratio,
                       follows_mas ? view.mas : 1};
    reading.level = track.follow(reading) ? peak.level : track.air_per_mas * reading.mas;
    ViewCounts& counts = *view.counts;
    if (search < kAirSearches) {
      if (view.air_levels[search] > 0) reading.level = view.air_levels[search];
      counts.air[search] = reading;
    }
    const float inverse = reading.level > 0 ? at_most(1 / reading.level, kLargestFloat) : 0;
    *memory.at(scale) = inverse;
    *memory.at(floor) = at_least(*memory.at(half_count) * inverse, least_floor);

    const std::uint32_t clipped = can_clip ? peak.clipped : 0;
    if (reading.level != peak.level || !peak.clear) ++counts[Counter::no_air];
    if (clipped > 0 || peak.level >= *memory.at(clipped_level)) ++counts[Counter::air_saturated];
    if (search == 0 && peak.clip < saturation)
      counts[Counter::saturated] +=
          static_cast<std::uint32_t>(std::uint64_t{clipped} * region.height / rows());
  }

  bool operator==(const HistogramSearch&) const = default;
};

}  // namespace tomoprep
