#pragma once

// Backprojection of views into slices. With q a view, sampled bilinearly where the ray from its
// source through a voxel meets it, and ds the length of source path that the view stands for:
//
//     V = sum of ds zs / (zs - z)^2 q        on filtered views
//     V = the mean of q                      on any others
//
// A view's weight fades to 0 at the detector's edges, and at the end each voxel is divided by the
// faded share of the path that has seen it, so that no step shows where a view ends.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "data/frame.hpp"
#include "kernels/memory.hpp"

namespace tomoprep {

/// The most views that one volume can be made of.
inline constexpr int kMaxVolumeViews = 16384;

/// How one view is added to the volume.
struct ViewProjection {
  /// Takes a voxel's (column, row, slice, 1) to w times its shadow's (column, row, 1). With zs and
  /// z the heights of the source and of the voxel above this view's detector, w = (zs - z) / zs.
  std::array<std::array<double, 4>, 3> matrix{};
  float path = 0;         ///< The view's share of the source's path. All shares add up to 1.
  float gain = 0;         ///< The view's weight where w = 1.
  int first_slice = 0;    ///< The part of the volume that is being made starts with this slice.
  bool is_first = false;  ///< The view replaces what the volume holds.
};

/// Adds the views of a launch to the volume, which each View's `output` points to. The views are
/// added one by one in their order, so the bits do not depend on how they are grouped.
struct Backprojection {
  static constexpr std::string_view kName = "backprojection";
  /// Positions are worked out in double for each tile of a slice, and in float within it. A float
  /// alone would be off by 2e-4 pixels at the far side of a detector.
  static constexpr Size kTile{64, 32};

  Size size;                         ///< Of a view, and so of a slice.
  int slices = 0;                    ///< In one part of the volume.
  bool weights_by_distance = false;  ///< A view's weight is its gain over w squared.
  std::array<float, 2> fade{};       ///< The rise of the weight with each pixel from the edge.

  [[nodiscard]] constexpr std::size_t voxels() const { return size.pixels() * slices; }
  [[nodiscard]] constexpr Size tiles() const {
    return {divide_up(size.width, kTile.width), divide_up(size.height, kTile.height)};
  }

  bool operator==(const Backprojection&) const = default;
};

/// Where one tile of one slice falls in one view. Voxel (i, j) of the tile has its shadow at the
/// pixel `base` + (u, v) / w, where u, v and w are linear in i and j.
struct alignas(16) TileShadow {
  enum class Cover : std::uint8_t {
    none,     ///< The view sees no voxel of the tile.
    partial,  ///< Some voxels fall beyond the detector, or where its weight fades.
    whole,
  };

  /// A linear function of i and j.
  struct Plane {
    float start;
    float along_x;
    float along_y;

    [[nodiscard]] TOMOPREP_PORTABLE float at(float i, float j) const {
      return mad(along_x, i, mad(along_y, j, start));
    }
  };

  /// A voxel's shadow, in pixels from `base`.
  struct Hit {
    float u;
    float v;
    float inverse_w;
  };

  std::array<int, 2> base;
  float gain;
  Cover cover;
  /// The slice is parallel to the detector and has its axes, so u depends on i alone, v on j alone,
  /// and w is 1.
  bool is_separable;
  Plane u;
  Plane v;
  Plane w;

  TOMOPREP_PORTABLE static TileShadow of(const Backprojection& pattern, const ViewProjection& view,
                                         int tile_x, int tile_y, int slice) {
    const auto& m = view.matrix;
    const auto at_origin = [&](int row) {
      return (m[row][0] * (tile_x * Backprojection::kTile.width)) +
             (m[row][1] * (tile_y * Backprojection::kTile.height)) +
             (m[row][2] * (view.first_slice + slice)) + m[row][3];
    };
    const double depth = at_origin(2);
    const double scale = depth > kLeastW ? 1 / depth : 1;
    TileShadow shadow{};
    const auto plane = [&](int row) {
      constexpr double kFar = 1e6;  // Keeps the base within an int.
      const double base = floor(std::min(std::max(at_origin(row) * scale, -kFar), +kFar));
      shadow.base[row] = static_cast<int>(base);
      return Plane{static_cast<float>((at_origin(row) - (base * depth)) * scale),
                   static_cast<float>((m[row][0] - (base * m[2][0])) * scale),
                   static_cast<float>((m[row][1] - (base * m[2][1])) * scale)};
    };
    shadow.u = plane(0);
    shadow.v = plane(1);
    shadow.w = {static_cast<float>(depth * scale), static_cast<float>(m[2][0] * scale),
                static_cast<float>(m[2][1] * scale)};
    shadow.gain = view.gain * static_cast<float>(pattern.weights_by_distance ? scale * scale : 1);
    shadow.is_separable = m[0][1] == 0 && m[1][0] == 0 && m[2][0] == 0 && m[2][1] == 0 &&
                          shadow.w.start == 1 && m[0][0] > 0 && m[1][1] > 0;
    shadow.cover = shadow.find_cover(pattern);
    return shadow;
  }

  [[nodiscard]] TOMOPREP_PORTABLE Hit hit(int column, int row) const {
    const auto i = static_cast<float>(column);
    const auto j = static_cast<float>(row);
    const float inverse_w = reciprocal(at_least(w.at(i, j), kLeastW));
    return {u.at(i, j) * inverse_w, v.at(i, j) * inverse_w, inverse_w};
  }

  /// The weight's fade along one axis: 0 at the outer pixels' outer edges, and 1 further in.
  [[nodiscard]] TOMOPREP_PORTABLE float fade(const Backprojection& pattern, Axis axis,
                                             float position) const {
    const int first = base[index(axis)];
    const float before = position + (static_cast<float>(first) + 0.5F);
    const float after = (static_cast<float>(pattern.size.along(axis) - first) - 0.5F) - position;
    return at_most(at_least(at_most(before, after) * pattern.fade[index(axis)], 0), 1);
  }

  /// The share of the view's weight that a voxel gets. One that is not under the source gets none.
  [[nodiscard]] TOMOPREP_PORTABLE float fade(const Backprojection& pattern, Hit at) const {
    const float share = fade(pattern, Axis::x, at.u) * fade(pattern, Axis::y, at.v);
    return at.inverse_w < 0.5F / kLeastW ? share : 0;
  }

  /// The two pixels that a position along one axis lies between, and the second's weight.
  struct Between {
    int first;
    int second;
    float share;
  };

  [[nodiscard]] TOMOPREP_PORTABLE Between between(const Backprojection& pattern, Axis axis,
                                                  float position) const {
    const int origin = base[index(axis)];
    const int last = pattern.size.along(axis) - 1;
    const float inside =
        at_most(at_least(position, static_cast<float>(-origin)), static_cast<float>(last - origin));
    const float whole = floorf(inside);
    const int first = origin + static_cast<int>(whole);
    return {first, std::min(first + 1, last), inside - whole};
  }

  /// `sum` plus what the view adds to a voxel, at any pose. Rows of `pixels` are `pitch` apart.
  [[nodiscard]] TOMOPREP_PORTABLE float add(const Backprojection& pattern, const float* pixels,
                                            int pitch, int column, int row, float sum) const {
    const Hit at = hit(column, row);
    const Between x = between(pattern, Axis::x, at.u);
    const Between y = between(pattern, Axis::y, at.v);
    const auto along_row = [&](int line) {
      const float left = pixels[(line * pitch) + x.first];
      return mad(x.share, pixels[(line * pitch) + x.second] - left, left);
    };
    const float upper = along_row(y.first);
    const float distance = pattern.weights_by_distance ? at.inverse_w * at.inverse_w : 1;
    return mad(gain * distance * fade(pattern, at),
               mad(y.share, along_row(y.second) - upper, upper), sum);
  }

 private:
  static constexpr float kLeastW = 1e-3F;

  /// The tile's shadow is convex, so its corners bound it.
  [[nodiscard]] TOMOPREP_PORTABLE Cover find_cover(const Backprojection& pattern) const {
    std::array low = {kLargestFloat, kLargestFloat};
    std::array high = {-kLargestFloat, -kLargestFloat};
    bool is_whole = true;
    TOMOPREP_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const Hit at = hit(corner % 2 * (Backprojection::kTile.width - 1),
                         corner / 2 * (Backprojection::kTile.height - 1));
      if (at.inverse_w >= 0.5F / kLeastW) return Cover::partial;
      is_whole = is_whole && fade(pattern, at) == 1;
      low = {at_most(at.u, low[0]), at_most(at.v, low[1])};
      high = {at_least(at.u, high[0]), at_least(at.v, high[1])};
    }
    TOMOPREP_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const float first = low[axis] + static_cast<float>(base[axis]);
      const float last = high[axis] + static_cast<float>(base[axis]);
      const auto length = static_cast<float>(pattern.size.along(static_cast<Axis>(axis)));
      if (last < -1 || first > length) return Cover::none;
      // The separable kernels read up to two pixels ahead, with no test.
      is_whole = is_whole && first >= 1 && last + 4 <= length;
    }
    return is_whole ? Cover::whole : Cover::partial;
  }
};

/// A voxel's final value, from its sum and from the share of the source's path that has seen it.
TOMOPREP_PORTABLE float rescaled(float sum, float share, float largest) {
  return share > 1e-30F ? made_finite(sum * reciprocal(share), largest) : 0;
}

}  // namespace tomoprep
