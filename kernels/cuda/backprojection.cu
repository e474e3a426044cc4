#include <cuda_fp16.h>

#include "kernels/backprojection.hpp"
#include "kernels/cuda/block.cuh"
#include "kernels/samples.hpp"

namespace tomoprep::cuda {
namespace {

/// A thread holds kVoxelRows rows of two columns, a warp apart, in each of several slices.
constexpr int kVoxelRows = 8;
constexpr int kVoxelColumns = Backprojection::kTile.width / kWarp;
constexpr int kRowGroups = Backprojection::kTile.height / kVoxelRows;
constexpr int kThreadSlices = 4;
constexpr int kSlices = kThreadSlices * kWarps / kRowGroups;  ///< In a block.

using Voxels = float[kVoxelColumns][kVoxelRows];

/// Whether add_scaled() can take the tile: over a thread's rows, the shadow must gain less than one
/// row on them.
__device__ __forceinline__ bool is_nearly_unscaled(const TileShadow& shadow) {
  return shadow.is_separable && shadow.cover == TileShadow::Cover::whole && shadow.v.along_y >= 1 &&
         (shadow.v.along_y - 1) * (kVoxelRows - 1) < 1;
}

/// Adds a view that is only scaled and shifted. Voxel row r then falls among the pixel rows r, r +
/// 1 and r + 2, so each pixel row is interpolated along x once and stays in a register: 2.5 loads
/// for each voxel in place of 4.
__device__ __forceinline__ void add_scaled(const TileShadow& shadow, const float* pixels, int pitch,
                                           int first_row, Voxels& sums) {
  const float v = mad(shadow.v.along_y, static_cast<float>(first_row), shadow.v.start);
  const float top = floorf(v);
  const float gained = shadow.v.along_y - 1;
  const int corner = ((shadow.base[1] + static_cast<int>(top)) * pitch) + shadow.base[0];
#pragma unroll
  for (int c = 0; c < kVoxelColumns; ++c) {
    const float u =
        mad(shadow.u.along_x, static_cast<float>((c * kWarp) + lane_index()), shadow.u.start);
    const float left = floorf(u);
    const float of_right = shadow.gain * (u - left);
    const float of_left = shadow.gain - of_right;
    const float* pair = pixels + (corner + static_cast<int>(left));
    float rows[kVoxelRows + 2];
#pragma unroll
    for (int r = 0; r < kVoxelRows + 2; ++r, pair += pitch)
      rows[r] = mad(of_left, __ldg(pair), of_right * __ldg(pair + 1));
#pragma unroll
    for (int r = 0; r < kVoxelRows; ++r) {
      const float first = __saturatef(mad(static_cast<float>(r), gained, v - top));
      const float second = __saturatef(mad(static_cast<float>(r), gained, v - top - 1));
      sums[c][r] = mad(second, rows[r + 2] - rows[r + 1],
                       mad(first, rows[r + 1] - rows[r], sums[c][r] + rows[r]));
    }
  }
}

/// A block takes one tile through several neighbouring slices. Their shadows overlap, so most
/// pixels come from the first-level cache, and each voxel is read and written once for all views.
__global__ void __launch_bounds__(kThreads, 2)
    add_views(Buffers buffers, PassImage image, const __grid_constant__ Backprojection pattern) {
  __shared__ TileShadow shadows[kMaxLaunchViews][kSlices];
  const Descriptor& launch = *buffers.descriptor;
  const int views = launch.count;
  if (views == 0) return;
  const int first_slice = blockIdx.x * kSlices;
  const int own_slice = warp_index() / kRowGroups * kThreadSlices;
  const int first_row = warp_index() % kRowGroups * kVoxelRows;
  const auto for_voxels = [&](auto use) {
    const int x = (blockIdx.y * Backprojection::kTile.width) + lane_index();
    const int y = (blockIdx.z * Backprojection::kTile.height) + first_row;
    float* volume = reinterpret_cast<float*>(launch.views[0].output);
#pragma unroll
    for (int s = 0; s < kThreadSlices; ++s) {
      const int slice = first_slice + own_slice + s;
      float* voxel = volume + (slice * pattern.size.pixels()) + (y * pattern.size.width) + x;
#pragma unroll
      for (int r = 0; r < kVoxelRows; ++r, voxel += pattern.size.width) {
#pragma unroll
        for (int c = 0; c < kVoxelColumns; ++c) {
          if (slice < pattern.slices && y + r < pattern.size.height &&
              x + (c * kWarp) < pattern.size.width)
            use(s, c, r, voxel + (c * kWarp));
        }
      }
    }
  };

  // Each thread loads its voxels, and works out one slice's shadow in one view meanwhile.
  Voxels sums[kThreadSlices] = {};
  if (!launch.projections[0].is_first)
    for_voxels([&](int s, int c, int r, const float* voxel) { sums[s][c][r] = __ldcs(voxel); });
  for (int i = threadIdx.x; i < views * kSlices; i += kThreads) {
    TileShadow shadow = TileShadow::of(pattern, launch.projections[i / kSlices], blockIdx.y,
                                       blockIdx.z, first_slice + (i % kSlices));
    if (first_slice + (i % kSlices) >= pattern.slices) shadow.cover = TileShadow::Cover::none;
    shadow.is_separable = is_nearly_unscaled(shadow);
    shadows[i / kSlices][i % kSlices] = shadow;
  }
  __syncthreads();

  // The views are added in order. A warp has one shadow at a time, so its branches are uniform.
#pragma unroll 1
  for (int view = 0; view < views; ++view) {
    const float* pixels = buffers.memory(view).at(image, 0, 0);
#pragma unroll
    for (int s = 0; s < kThreadSlices; ++s) {
      const TileShadow& shadow = shadows[view][own_slice + s];
      if (shadow.is_separable) {
        add_scaled(shadow, pixels, image.pitch, first_row, sums[s]);
      } else if (shadow.cover != TileShadow::Cover::none) {
#pragma unroll
        for (int c = 0; c < kVoxelColumns; ++c) {
#pragma unroll
          for (int r = 0; r < kVoxelRows; ++r) {
            sums[s][c][r] = shadow.add(pattern, pixels, image.pitch,
                                       (c * kWarp) + optimization_barrier(lane_index()),
                                       optimization_barrier(first_row) + r, sums[s][c][r]);
          }
        }
      }
    }
  }

  // The stores stream past the caches, which the views need.
  for_voxels([&](int s, int c, int r, float* voxel) { __stcs(voxel, sums[s][c][r]); });
}

/// A warp takes one tile of one slice, and a lane two of its columns.
__global__ void __launch_bounds__(kThreads)
    rescale_voxels(const __grid_constant__ Backprojection pattern, const ViewProjection* views,
                   int count, bool has_all_views, float* sums, __half* halves) {
  __shared__ TileShadow shadows[kWarps][kWarp];
  const int slice = (blockIdx.x * kWarps) + warp_index();
  if (slice >= pattern.slices) return;
  constexpr int kRows = Backprojection::kTile.height;
  float shares[kVoxelColumns][kRows] = {};
  float common = 0;
  bool is_seen_by_all = has_all_views;

  for (int first = 0; first < count; first += kWarp) {
    // Each lane works out one view's shadow. Views that see the whole tile add one share to all.
    const bool has_view = first + lane_index() < count;
    const ViewProjection& view = views[has_view ? first + lane_index() : first];
    const TileShadow own = TileShadow::of(pattern, view, blockIdx.y, blockIdx.z, slice);
    const bool is_whole = has_view && own.cover == TileShadow::Cover::whole;
    is_seen_by_all &= __all_sync(kWholeWarp, is_whole || !has_view);
    float whole = is_whole ? view.path : 0;
#pragma unroll
    for (int step = kWarp / 2; step > 0; step /= 2)
      whole += __shfl_xor_sync(kWholeWarp, whole, step);
    common += whole;

    // The warp goes through the other views together, with a share for each voxel.
    __syncwarp();
    shadows[warp_index()][lane_index()] = own;
    __syncwarp();
    unsigned partial =
        __ballot_sync(kWholeWarp, has_view && own.cover == TileShadow::Cover::partial);
    for (; partial != 0; partial &= partial - 1) {
      const TileShadow& shadow = shadows[warp_index()][__ffs(partial) - 1];
      const float path = __shfl_sync(kWholeWarp, view.path, __ffs(partial) - 1);
      if (shadow.is_separable) {
        const float of_row = path * shadow.fade(pattern, Axis::y, shadow.hit(0, lane_index()).v);
        float of_column[kVoxelColumns];
#pragma unroll
        for (int c = 0; c < kVoxelColumns; ++c)
          of_column[c] = shadow.fade(pattern, Axis::x, shadow.hit((c * kWarp) + lane_index(), 0).u);
#pragma unroll
        for (int r = 0; r < kRows; ++r) {
          const float row = __shfl_sync(kWholeWarp, of_row, r);
#pragma unroll
          for (int c = 0; c < kVoxelColumns; ++c)
            shares[c][r] = mad(row, of_column[c], shares[c][r]);
        }
        continue;
      }
#pragma unroll
      for (int i = 0; i < kVoxelColumns * kRows; ++i) {
        const TileShadow::Hit at =
            shadow.hit((i / kRows * kWarp) + optimization_barrier(lane_index()), i % kRows);
        shares[i / kRows][i % kRows] += path * shadow.fade(pattern, at);
      }
    }
  }

  // Most tiles are seen by all views, and are final as they are.
  if (is_seen_by_all && halves == nullptr) return;
  const float largest = largest_of(halves == nullptr ? DType::float32 : DType::float16);
  const int x = (blockIdx.y * Backprojection::kTile.width) + lane_index();
  const int y = blockIdx.z * kRows;
  const std::size_t corner = (slice * pattern.size.pixels()) + (y * pattern.size.width) + x;
  const auto for_voxels = [&](auto use) {
#pragma unroll
    for (int i = 0; i < kVoxelColumns * kRows; ++i) {
      const int c = i % kVoxelColumns;
      const int r = i / kVoxelColumns;
      if (x + (c * kWarp) < pattern.size.width && y + r < pattern.size.height)
        use(shares[c][r], corner + (r * pattern.size.width) + (c * kWarp));
    }
  };
  // All loads come before the first store, so that they are in flight together.
  for_voxels([&](float& share, std::size_t at) {
    share = rescaled(sums[at], is_seen_by_all ? 1 : common + share, largest);
  });
  for_voxels([&](float value, std::size_t at) {
    halves == nullptr ? static_cast<void>(sums[at] = value) : static_cast<void>(halves[at] = value);
  });
}

template <int kCapacity>
__global__ void copy_projections(
    Descriptor* descriptor, const __grid_constant__ std::array<ViewProjection, kCapacity> all) {
  descriptor->projections[threadIdx.x] = all[threadIdx.x];
}

template <int kCapacity>
void send_projections(Descriptor* descriptor, std::span<const View> views, cudaStream_t stream) {
  std::array<ViewProjection, kCapacity> all;
  for (std::size_t i = 0; i < views.size(); ++i) all[i] = *views[i].projection;
  launch(copy_projections<kCapacity>, 1, {kCapacity}, stream, descriptor, all);
}

}  // namespace

void describe_projections(Descriptor* descriptor, std::span<const View> views,
                          cudaStream_t stream) {
  if (views.size() == 1) return send_projections<1>(descriptor, views, stream);
  send_projections<kMaxLaunchViews>(descriptor, views, stream);
}

Kernel prepare_backprojection(const Pass& pass, const Backprojection& pattern) {
  const dim3 grid(divide_up(pattern.slices, kSlices), pattern.tiles().width,
                  pattern.tiles().height);
  return {
      .launch = [=, image = pass.input.image](const Buffers& buffers, int, cudaStream_t stream) {
        launch(add_views, grid, {kThreads}, stream, buffers, image, pattern);
      }};
}

void finish_volume(const Backprojection& pattern, const ViewProjection* views, int count,
                   bool has_all_views, float* sums, std::byte* halves, cudaStream_t stream) {
  // With no views, the launch only loads the code.
  const dim3 grid(divide_up(pattern.slices, kWarps), pattern.tiles().width, pattern.tiles().height);
  launch(rescale_voxels, count > 0 ? grid : dim3(1), {kThreads}, stream, pattern, views, count,
         has_all_views, sums, reinterpret_cast<__half*>(halves));
}

}  // namespace tomoprep::cuda
