#include "kernels/cpu/backprojection.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "kernels/cpu/half.hpp"
#include "kernels/cpu/task.hpp"
#include "kernels/samples.hpp"

namespace tomoprep::cpu {
namespace {

constexpr Size kTile = Backprojection::kTile;

/// The voxels of one tile that lie inside the volume.
struct VoxelTile {
  VoxelTile(const Backprojection& pattern, int tile_x, int tile_y, int slice)
      : size{std::min(kTile.width, pattern.size.width - (tile_x * kTile.width)),
             std::min(kTile.height, pattern.size.height - (tile_y * kTile.height))},
        first((slice * pattern.size.pixels()) + (tile_y * kTile.height * pattern.size.width) +
              (tile_x * kTile.width)),
        pitch(pattern.size.width) {}

  [[nodiscard]] std::size_t row(int j) const { return first + (j * pitch); }

  Size size;
  std::size_t first;
  std::size_t pitch;
};

/// The most pixels of a row that add_separable() takes for a tile.
constexpr int kWidestShadow = 4 * kTile.width;

/// Adds a view that is only scaled and shifted. Each column's pixels and weights are worked out
/// once for all rows, and the interpolation between rows runs on contiguous pixels.
void add_separable(const Backprojection& pattern, const TileShadow& shadow, const float* pixels,
                   int pitch, const VoxelTile& tile, float* volume) {
  std::array<int, kTile.width> left{};
  std::array<float, kTile.width> of_left{};
  std::array<float, kTile.width> of_right{};
  const int first = shadow.between(pattern, Axis::x, shadow.u.start).first;
  int last = first;
  for (int i = 0; i < tile.size.width; ++i) {
    const float u = shadow.u.at(static_cast<float>(i), 0);
    const TileShadow::Between x = shadow.between(pattern, Axis::x, u);
    const float weight = shadow.gain * shadow.fade(pattern, Axis::x, u);
    left[i] = x.first - first;
    of_right[i] = weight * x.share;
    of_left[i] = weight - of_right[i];
    last = x.second;
  }
  std::array<float, kWidestShadow + 4> line{};
  for (int j = 0; j < tile.size.height; ++j) {
    const float v = shadow.v.at(0, static_cast<float>(j));
    const TileShadow::Between y = shadow.between(pattern, Axis::y, v);
    const float fade = shadow.fade(pattern, Axis::y, v);
    const float* upper = pixels + (y.first * pitch) + first;
    const float* lower = pixels + (y.second * pitch) + first;
    for (int k = 0; k <= last - first; ++k)
      line[k] = fade * mad(y.share, lower[k] - upper[k], upper[k]);
    float* __restrict sums = volume + tile.row(j);
    for (int i = 0; i < tile.size.width; ++i)
      sums[i] = mad(of_left[i], line[left[i]], mad(of_right[i], line[left[i] + 1], sums[i]));
  }
}

void add_any(const Backprojection pattern, const TileShadow shadow, const float* pixels, int pitch,
             const VoxelTile tile, float* volume) {
  for (int j = 0; j < tile.size.height; ++j) {
    std::array<float, kTile.width> added{};
    for (int i = 0; i < kTile.width; ++i) added[i] = shadow.add(pattern, pixels, pitch, i, j, 0);
    for (int i = 0; i < tile.size.width; ++i) volume[tile.row(j) + i] += added[i];
  }
}

void finish_tile(const Backprojection& pattern, std::span<const ViewProjection> views,
                 bool has_all_views, std::array<int, 3> place, float* sums, DType type,
                 std::byte* result) {
  // The views that see the whole tile add one share to all voxels, and the others one to each.
  std::array<std::array<float, kTile.width>, kTile.height> shares{};
  float common = 0;
  bool is_seen_by_all = has_all_views;
  for (const ViewProjection& view : views) {
    const TileShadow shadow = TileShadow::of(pattern, view, place[0], place[1], place[2]);
    is_seen_by_all = is_seen_by_all && shadow.cover == TileShadow::Cover::whole;
    if (shadow.cover == TileShadow::Cover::whole) common += view.path;
    for (int j = 0; j < kTile.height && shadow.cover == TileShadow::Cover::partial; ++j) {
      for (int i = 0; i < kTile.width; ++i)
        shares[j][i] = mad(view.path, shadow.fade(pattern, shadow.hit(i, j)), shares[j][i]);
    }
  }
  if (is_seen_by_all) common = 1;
  if (is_seen_by_all && type == DType::float32) return;
  const VoxelTile tile(pattern, place[0], place[1], place[2]);
  for (int j = 0; j < tile.size.height; ++j) {
    float* row = sums + tile.row(j);
    for (int i = 0; i < tile.size.width; ++i)
      row[i] = rescaled(row[i], common + shares[j][i], largest_of(type));
    if (type == DType::float16)
      std::transform(row, row + tile.size.width,
                     reinterpret_cast<std::uint16_t*>(result) + tile.row(j), to_half);
  }
}

}  // namespace

/// A task takes one band of tiles in one slice. The slice is its fastest index, so that
/// neighbouring tasks find their pixels in the cache.
Kernel prepare(const Pass& pass, const Backprojection& pattern) {
  const auto add_band = [pattern, image = pass.input.image](Task& task, int index) {
    const int slice = index % pattern.slices;
    const int tile_y = index / pattern.slices;
    const ViewProjection& view = *task.view().projection;
    auto* volume = reinterpret_cast<float*>(task.view().output);
    if (view.is_first) {
      const VoxelTile band(pattern, 0, tile_y, slice);
      std::fill(volume + band.row(0), volume + band.row(band.size.height), 0.0F);
    }
    for (int tile_x = 0; tile_x < pattern.tiles().width; ++tile_x) {
      vectorized([&] {
        const TileShadow shadow = TileShadow::of(pattern, view, tile_x, tile_y, slice);
        if (shadow.cover == TileShadow::Cover::none) return;
        const VoxelTile tile(pattern, tile_x, tile_y, slice);
        const float* pixels = task.memory().at(image, 0, 0);
        if (shadow.is_separable && shadow.u.along_x * kTile.width <= kWidestShadow)
          return add_separable(pattern, shadow, pixels, image.pitch, tile, volume);
        add_any(pattern, shadow, pixels, image.pitch, tile, volume);
      });
    }
  };
  return {pattern.slices * pattern.tiles().height, 0, add_band};
}

void finish_volume(const Backprojection& pattern, std::span<const ViewProjection> views,
                   bool has_all_views, float* sums, DType type, std::byte* result) {
  tbb::parallel_for(0, pattern.slices * pattern.tiles().height, [&](int index) {
    for (int tile_x = 0; tile_x < pattern.tiles().width; ++tile_x) {
      vectorized([&] {
        finish_tile(pattern, views, has_all_views,
                    {tile_x, index / pattern.slices, index % pattern.slices}, sums, type, result);
      });
    }
  });
}

}  // namespace tomoprep::cpu
