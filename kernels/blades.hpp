#pragma once

// Finds the edge of a collimator's blade: sharp, straight, nearly perpendicular to the lines, in
// their outer third, and with little signal behind it.
//
// The frame is sampled on a few narrow bands of lines. Each gives a profile of cells from the
// border inwards. Every place and slope is then tried on those profiles.

#include <array>
#include <cmath>
#include <string_view>

#include "kernels/lines.hpp"
#include "kernels/window_median.hpp"

namespace tomoprep {

/// A blade's straight edge. It is aligned so that a GPU can compare-and-swap it as one word.
struct alignas(8) Blade {
  static constexpr float kNone = -1e9F;

  float depth = kNone;  ///< Pixels from the end of the middle line to the edge's half height.
  float slope = 0;      ///< The change in depth from one line to the next, in pixels.
};

/// Finds the innermost blade at each end of the lines. It writes no image.
struct FindBlades {
  static constexpr std::string_view kName = "blades";
  static constexpr int kMaxBands = 12;
  /// The number of bands that must show an edge for it to count as straight.
  static constexpr int kLeastBands = 4;
  static constexpr int kMaxCells = 256;
  static constexpr int kCellSamples = 16;
  /// Behind a blade, the signal is under this share of the brightest along its edge.
  static constexpr float kLeak = 0.1F;

  using Profiles = std::array<std::array<float, kMaxCells>, kMaxBands>;

  Lines lines;
  int bands = 0;
  int cell = 1;   ///< A cell's length along a line, in pixels.
  int cells = 0;  ///< Cells in a profile.
  int reach = 1;  ///< Cells from an edge's half height to either end of its penumbra.
  /// The slopes that are tried shift the edge by up to `slopes` times `slope_step` cells from the
  /// first line to the last, either way.
  int slopes = 0;
  int slope_step = 1;
  PerView<Profiles> profiles;  ///< Two sets, one for each end of the lines.
  PerView<Blade> result;       ///< Two blades, one for each end of the lines.

  /// Returns the number of lines in a band. A wide cell is sampled at two depths, and so needs half
  /// as many.
  [[nodiscard]] constexpr int band_lines() const {
    return std::min(cell > 1 ? kCellSamples / 2 : +kCellSamples, lines.count / bands);
  }
  [[nodiscard]] constexpr int first_line(int band) const {
    const int spacing = band_lines();
    return ((2 * band) + 1) * lines.count / (2 * bands) / spacing * spacing;
  }
  [[nodiscard]] constexpr int samples() const { return band_lines() * (cell > 1 ? 2 : 1); }
  [[nodiscard]] constexpr int sample_line(int band, int sample) const {
    return std::min(first_line(band) + (sample % band_lines()), lines.count - 1);
  }
  [[nodiscard]] constexpr int sample_depth(int index, int sample) const {
    return (index * cell) + ((sample < band_lines() ? 1 : 3) * cell / 4);
  }

  /// Whether a pixel holds image data. Padding, and pixels that are unlit in the flat, do not, and
  /// count as no signal.
  [[nodiscard]] TOMOPREP_PORTABLE bool has_image(PlanMemory memory, const View& view, int line,
                                                 int end, int depth) const {
    return depth >= lines.unlit_depth(memory, line, end) &&
           !lines.is_padding(memory, view, line, lines.position(end, depth));
  }

  bool operator==(const FindBlades&) const = default;
};

/// The profiles at one end of the lines, ready for edges to be tried on them.
class BladeSearch {
 public:
  /// Smooths one cell of a profile by a median of three, which takes out stray hits and lone bad
  /// lines.
  TOMOPREP_PORTABLE void smooth(const FindBlades& find, const FindBlades::Profiles& raw, int band,
                                int index) {
    const int middle = std::min(std::max(index, 1), find.cells - 2);
    levels_[band][index] =
        median_of_three(raw[band][middle - 1], raw[band][middle], raw[band][middle + 1]);
  }

  /// Takes the running maximum of a band's profile from the border inwards. Call it after smooth()
  /// has covered the band.
  TOMOPREP_PORTABLE void accumulate(const FindBlades& find, int band) {
    float most = 0;
    for (int index = 0; index < find.cells; ++index)
      behind_[band][index] = most = at_least(levels_[band][index], most);
  }

  /// Returns the number of cells at which a shadow can end and leave room for its penumbra.
  static constexpr int places(const FindBlades& find) { return find.cells - (3 * find.reach); }
  static constexpr int trials(const FindBlades& find) {
    return places(find) * ((2 * find.slopes) + 1);
  }

  /// Whether a blade could end at `place`, if `band` is its brightest. Most frames have no such
  /// place.
  [[nodiscard]] TOMOPREP_PORTABLE bool has_step(const FindBlades& find, int band, int place) const {
    return behind_[band][place] < FindBlades::kLeak * inside(find, band, place);
  }

  /// Tries one place and slope, numbered by `trial`. Returns the blade whose shadow ends there, or
  /// Blade{} if there is none.
  [[nodiscard]] TOMOPREP_PORTABLE Blade attempt(const FindBlades& find, int trial) const {
    const int shift = ((trial / places(find)) - find.slopes) * find.slope_step;
    const auto place_in = [&](int band) {
      return (trial % places(find)) + static_cast<int>(rintf(shift * offset(find, band)));
    };
    // The shadow must be dark in every band. A turned blade may leave the frame in a few.
    float brightest = 0;
    float leak = 0;
    int beyond = 0;
    for (int band = 0; band < find.bands; ++band) {
      const int place = place_in(band);
      if (place >= places(find)) return {};
      beyond += place < 0 ? 1 : 0;
      if (place < 0) continue;
      brightest = at_least(inside(find, band, place), brightest);
      leak = at_least(behind_[band][place], leak);
    }
    const float dark = FindBlades::kLeak * brightest;
    if (!(leak < dark) || 3 * beyond > find.bands) return {};

    // The edge must cross every band, but for those that lie in the shadow of another blade.
    Edge edge;
    for (int band = 0; band < find.bands; ++band) {
      const int place = place_in(band);
      if (place < 0) continue;
      const float high = inside(find, band, place);
      const float low = behind_[band][place];
      if (high > 2 * low) {
        edge.add(offset(find, band), half_height(band, place, (high + low) / 2),
                 (high - low) / brightest, high >= dark);
      } else if (!(high > 1.25F * low) && behind_[band][find.cells - 1] >= dark) {
        return {};
      }
    }
    return edge.as_blade(find);
  }

 private:
  /// The points at which an edge crosses the bands.
  class Edge {
   public:
    TOMOPREP_PORTABLE void add(float offset, float place, float weight, bool is_bright) {
      points_[count_++] = {offset, place, weight, is_bright};
    }

    /// Fits a line to the points by weighted least squares. Returns Blade{} unless they lie on it,
    /// and it is nearly perpendicular to the lines and in their outer third.
    [[nodiscard]] TOMOPREP_PORTABLE Blade as_blade(const FindBlades& find) const {
      if (count_ < FindBlades::kLeastBands) return {};
      const float total = sum([](const Crossing&) { return 1.0F; });
      const float centre = sum([](const Crossing& at) { return at.offset; }) / total;
      const float mean = sum([](const Crossing& at) { return at.place; }) / total;
      const float shift =
          sum([&](const Crossing& at) { return (at.offset - centre) * (at.place - mean); }) /
          sum([&](const Crossing& at) { return (at.offset - centre) * (at.offset - centre); });
      const float middle = mean - (shift * centre);
      int on_line = 0;
      int bright_off_line = 0;
      for (int i = 0; i < count_; ++i) {
        const Crossing& at = points_[i];
        const bool is_on = absolute(middle + (shift * at.offset) - at.place) <=
                           at_least(0.5F * static_cast<float>(find.reach), 1);
        on_line += is_on ? 1 : 0;
        bright_off_line += !is_on && at.is_bright ? 1 : 0;
      }
      const auto cell = static_cast<float>(find.cell);
      const Blade blade{(middle + 0.5F) * cell,
                        shift * cell / static_cast<float>(find.lines.count)};
      // An object's edge just inside the blade may mislead one band.
      const bool is_straight = on_line >= FindBlades::kLeastBands && bright_off_line <= 1;
      const bool is_square =
          absolute(shift) <= static_cast<float>((find.slopes + 1) * find.slope_step);
      const bool is_outer = 3 * blade.depth <= static_cast<float>(find.lines.length);
      return is_straight && is_square && is_outer ? blade : Blade{};
    }

   private:
    struct Crossing {
      float offset;
      float place;
      float weight;
      bool is_bright;
    };

    template <class Term>
    [[nodiscard]] TOMOPREP_PORTABLE float sum(Term term) const {
      float total = 0;
      for (int i = 0; i < count_; ++i) total += points_[i].weight * term(points_[i]);
      return total;
    }

    std::array<Crossing, FindBlades::kMaxBands> points_{};
    int count_ = 0;
  };

  /// Returns the band's signed distance from the middle line, as a fraction of all lines.
  TOMOPREP_PORTABLE static float offset(const FindBlades& find, int band) {
    return static_cast<float>((2 * find.first_line(band)) + find.band_lines() - find.lines.count) /
           static_cast<float>(2 * find.lines.count);
  }

  /// Returns the level beyond the penumbra of a shadow that ends at `place`.
  [[nodiscard]] TOMOPREP_PORTABLE float inside(const FindBlades& find, int band, int place) const {
    const float* beyond = &levels_[band][place + (2 * find.reach)];
    return (beyond[0] + beyond[(find.reach + 1) / 2]) / 2;
  }

  /// Returns where the profile first rises to `half` after `place`, in cells.
  [[nodiscard]] TOMOPREP_PORTABLE float half_height(int band, int place, float half) const {
    const float* level = levels_[band].data();
    int index = place + 1;
    while (level[index] < half) ++index;
    return static_cast<float>(index) - ((level[index] - half) / (level[index] - level[index - 1]));
  }

  FindBlades::Profiles levels_;
  FindBlades::Profiles behind_;  ///< The greatest level from the border up to each cell, or 0.
};

/// Returns the blade that lies further in. The choice does not depend on the arguments' order.
TOMOPREP_PORTABLE Blade innermost(Blade a, Blade b) {
  return a.depth > b.depth || (a.depth == b.depth && a.slope > b.slope) ? a : b;
}

}  // namespace tomoprep
