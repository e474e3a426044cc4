#pragma once

// The ways in which a pass can visit pixels. Each back end has a kernel for each.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <variant>

#include "data/defects.hpp"
#include "data/frame.hpp"
#include "data/remap.hpp"
#include "kernels/air_level.hpp"
#include "kernels/backprojection.hpp"
#include "kernels/blades.hpp"
#include "kernels/border.hpp"
#include "kernels/cells.hpp"
#include "kernels/custom.hpp"
#include "kernels/line_ends.hpp"
#include "kernels/memory.hpp"
#include "kernels/non_local_means.hpp"

namespace tomoprep {

/// A pass that runs only its pointwise operations.
struct Pointwise {
  static constexpr std::string_view kName = "map";

  bool operator==(const Pointwise&) const = default;
};

/// A separable filter with short taps: along rows, then along columns.
struct Stencil {
  static constexpr std::string_view kName = "stencil";
  static constexpr int kMaxRadius = 16;

  /// The taps for each axis. The centre is at kMaxRadius, and taps beyond `radius` are 0.
  std::array<std::array<float, (2 * kMaxRadius) + 1>, 2> taps{};
  std::array<int, 2> radius{};
  Border border = Border::reflect;

  bool operator==(const Stencil&) const = default;
};

/// A filter along one axis, with taps that are too long for a Stencil and too short for an FFT to
/// pay: out[i] = sum over k of taps[k] in[i + k - radius].
struct LineStencil {
  static constexpr std::string_view kName = "line stencil";
  static constexpr int kMaxRadius = 96;

  Axis axis = Axis::x;
  Border border = Border::reflect;
  int radius = 0;
  Table<float> taps;

  bool operator==(const LineStencil&) const = default;
};

/// The first-order recurrence y[i] = a[i] y[i - 1] + b x[i] along each line.
struct Scan {
  static constexpr std::string_view kName = "scan";

  Axis axis = Axis::x;
  bool backward = false;
  bool steady = false;  ///< Starts from the first sample's steady state, not from 0.
  float b = 1;
  float a = 0;        ///< The constant factor, used if neither map is set.
  Map a_by_position;  ///< A single row, with a factor for each position along a line.
  Map a_by_pixel;

  bool operator==(const Scan&) const = default;
};

/// A convolution of each line by FFT. Two neighbouring lines share one complex transform; they are
/// always of the same view, so the bits do not depend on how views are grouped.
struct LineFilter {
  static constexpr std::string_view kName = "fft";

  struct Complex {
    float real;
    float imaginary;
  };

  Axis axis = Axis::x;
  int length = 0;  ///< The transform's length: a multiple of 16.
  Border border = Border::zero;
  int reach = 0;            ///< How far `reflect` extends a line at each end.
  Table<Complex> spectrum;  ///< The taps' spectrum, divided by `length`.
  /// The weights of a line's first and last value at each position, which supply the `nearest`
  /// border.
  Table<float> first_weights;
  Table<float> last_weights;

  /// The tables of the GPU kernels that transform lines in shared memory. If the radix
  /// is 0, cuFFT does the work instead.
  struct InBlock {
    static constexpr int kPoints = 4096;  ///< Complex points per block, and the longest line.
    static constexpr int kStride = 256;

    int radix = 0;  ///< A line has up to radix * kStride pixels.
    Table<float> spectrum;
    Table<Complex> twiddles;

    bool operator==(const InBlock&) const = default;
  } in_block;

  bool operator==(const LineFilter&) const = default;
};

/// A convolution of each line with symmetric taps that fall off smoothly, as the ramp's do. It
/// takes a quarter of the FFT's arithmetic and needs no padding; kernels/recursive.hpp says how.
struct RecursiveFilter {
  static constexpr std::string_view kName = "recursive";
  static constexpr int kMaxLength = 8192;
  static constexpr int kChunk = 32;
  static constexpr int kTerms = 10;
  static constexpr int kNear = 4;  ///< Taps up to this far from the centre are exact.
  static constexpr int kCarried = (2 * kTerms) + kNear;

  /// The matrix that takes a chunk's pixels to its own outputs, as two symmetric matrices of side
  /// kChunk / 2, each packed as a triangle.
  using Within = std::array<std::array<float, kChunk / 4 * ((kChunk / 2) + 1)>, 2>;

  Axis axis = Axis::x;
  bool keeps_ends = false;  ///< Whether the border is `nearest` rather than `zero`.
  Within within{};
  std::array<std::array<float, 3>, kTerms> terms{};  ///< Each term at distances 1, 2 and 3.
  std::array<float, kNear> near{};                   ///< Exact less fitted taps, 1 to kNear.
  std::array<float, kCarried> kept{};    ///< Each carried value's decay across one chunk.
  std::array<float, kCarried> beyond{};  ///< The carry into a line's end, per unit of end value.

  bool operator==(const RecursiveFilter&) const = default;
};

/// The median of a few listed pixels, for each of many lists. It writes no image.
struct SparseMedians {
  static constexpr std::string_view kName = "sparse medians";
  static constexpr int kMaxSources = 256;

  int lists = 0;               ///< The number of lists, of which some may be empty.
  Table<std::uint32_t> first;  ///< List i is sources[first[i]] up to sources[first[i + 1]].
  Table<Point> sources;
  PerView<float> result;

  bool operator==(const SparseMedians&) const = default;
};

/// Replaces a pixel by the median m of its window if it lies too far from m. The border is
/// `nearest`.
struct MedianFilter {
  static constexpr std::string_view kName = "median";

  int radius = 1;   ///< 1 or 2.
  float above = 0;  ///< How far a pixel may exceed m, as a fraction of |m|. Infinite for no limit.
  float below = 0;

  /// The noise allowance: a pixel is kept if its squared distance from m is under `slope` |m| +
  /// `base`.
  struct Noise {
    float slope = 0;
    float base = 0;
  };
  Table<Noise> noise;      ///< The allowance, in detector counts.
  Table<float> per_count;  ///< The frame's value for one count.

  /// Returns the noise allowance, converted from counts to the frame's units.
  [[nodiscard]] TOMOPREP_PORTABLE Noise noise_in(PlanMemory memory) const {
    const float count = *memory.at(per_count);
    return {memory.at(noise)->slope * count, memory.at(noise)->base * count * count};
  }

  [[nodiscard]] TOMOPREP_PORTABLE float choose(float x, float median, Noise own) const {
    const float scale = absolute(median);
    const float off = x - median;
    const bool is_far = off > above * scale || -off > below * scale;
    return is_far && off * off >= mad(own.slope, scale, own.base) ? median : x;
  }

  /// Whether choose() keeps x for every median from `least` to `greatest`.
  [[nodiscard]] TOMOPREP_PORTABLE bool surely_keeps(float x, float least, float greatest,
                                                    Noise own) const {
    const float scale = at_least(at_least(least, -greatest), 0);
    const float allowed = mad(own.slope, scale, own.base);
    const float over = x - least;
    const float under = greatest - x;
    const float farthest =
        at_least(over > above * scale ? over : -1, under > below * scale ? under : -1);
    return farthest < 0 || farthest * farthest < allowed;
  }

  bool operator==(const MedianFilter&) const = default;
};

/// Crops, bins, flips or transposes. It reads a PassImage, and has no prologue.
struct Reshape {
  static constexpr std::string_view kName = "reshape";

  Remap remap;

  bool operator==(const Reshape&) const = default;
};

/// A convolution of the whole frame by FFT, with a response that is real and even in each axis. The
/// frame is padded with its edge values to `period`. It reads a PassImage, and has no prologue.
struct PlaneFilter {
  static constexpr std::string_view kName = "2-D fft";

  Size period;  ///< The transform's size. Both sides are multiples of 16.
  /// The gains at frequencies from 0 to half the period on each axis, row after row, divided by the
  /// period's area.
  Table<float> response;

  /// Maps a position in the period to its source in the line. The padding repeats whichever end of
  /// the line is nearer, as the period wraps around.
  static constexpr int source(int position, int length, int period) {
    if (position < length) return position;
    return position < length + ((period - length) / 2) ? length - 1 : 0;
  }
  [[nodiscard]] constexpr int bins() const { return (period.width / 2) + 1; }
  [[nodiscard]] TOMOPREP_PORTABLE float gain(PlanMemory memory, int kx, int ky) const {
    return memory.at(
        response)[(static_cast<std::size_t>(std::min(ky, period.height - ky)) * bins()) + kx];
  }

  bool operator==(const PlaneFilter&) const = default;
};

using AccessPattern =
    std::variant<Pointwise, Stencil, LineStencil, Scan, LineFilter, RecursiveFilter, SparseMedians,
                 FindBlades, LineEnds, MedianFilter, NonLocalMeans, Reshape, CellMeans, PlaneFilter,
                 HistogramSearch, Backprojection, CustomPass>;

}  // namespace tomoprep
