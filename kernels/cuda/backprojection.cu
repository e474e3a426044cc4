#include <cuda_fp16.h>

#include "kernels/cuda/add_view.cuh"
#include "kernels/samples.hpp"

namespace tomoprep::cuda {
namespace {

constexpr int kRowGroups = Backprojection::kTile.height / kVoxelRows;
/// With more slices, a thread's registers leave too few warps to hide the loads' latency.
constexpr int kThreadSlices = 2;
constexpr int kSlices = 6;  ///< In a block.
constexpr int kAddingThreads = kWarp * kRowGroups * kSlices / kThreadSlices;

/// Calls `use(c, r, index in the volume)` for those of the thread's voxels in one slice of the
/// block's tile that are inside the volume.
template <class Use>
__device__ __forceinline__ void for_voxels(const Backprojection& pattern, int slice, int first_row,
                                           Use use) {
  const int x = (blockIdx.y * Backprojection::kTile.width) + optimization_barrier(lane_index());
  const int y = (blockIdx.z * Backprojection::kTile.height) + optimization_barrier(first_row);
  slice = optimization_barrier(slice);
  const int rows = slice < pattern.slices ? pattern.size.height - y : 0;
  std::size_t index = (slice * pattern.size.pixels()) + (y * pattern.size.width) + x;
#pragma unroll
  for (int r = 0; r < kVoxelRows; ++r, index += pattern.size.width) {
#pragma unroll
    for (int c = 0; c < kVoxelColumns; ++c) {
      if (r < rows && x + (c * kWarp) < pattern.size.width) use(c, r, index + (c * kWarp));
    }
  }
}

/// A block takes one tile through several neighbouring slices. Their shadows overlap, so most
/// pixels come from the first-level cache, and each voxel is read and written once for all views.
__global__ void __launch_bounds__(kAddingThreads, 2)
    add_views(Buffers buffers, PassImage image, const __grid_constant__ Backprojection pattern) {
  __shared__ TileShadow shadows[kMaxLaunchViews][kSlices];
  const Descriptor& launch = *buffers.descriptor;
  const int views = launch.count;
  if (views == 0) return;
  const int first_slice = blockIdx.x * kSlices;
  const int own_slice = warp_index() / kRowGroups * kThreadSlices;
  const int first_row = warp_index() % kRowGroups * kVoxelRows;
  const auto for_own = [&](auto use) {
    float* volume = reinterpret_cast<float*>(launch.views[0].output);
#pragma unroll
    for (int s = 0; s < kThreadSlices; ++s) {
      for_voxels(pattern, first_slice + own_slice + s, first_row,
                 [&](int c, int r, std::size_t index) { use(s, c, r, volume + index); });
    }
  };

  // Each thread loads its voxels, and works out one slice's shadow in one view meanwhile.
  Voxels sums[kThreadSlices] = {};
  if (!launch.projections[0].is_first)
    for_own([&](int s, int c, int r, const float* voxel) { sums[s][c][r] = __ldcs(voxel); });
  static_assert(kMaxLaunchViews * kSlices <= kAddingThreads);
  if (const int i = threadIdx.x; i < views * kSlices) {
    TileShadow shadow = TileShadow::of(pattern, launch.projections[i / kSlices], blockIdx.y,
                                       blockIdx.z, first_slice + (i % kSlices));
    if (first_slice + (i % kSlices) >= pattern.slices) shadow.cover = TileShadow::Cover::none;
    shadows[i / kSlices][i % kSlices] = shadow;
  }
  __syncthreads();

  // The views are added in order.
#pragma unroll 1
  for (int view = 0; view < views; ++view) {
    const float* pixels = buffers.memory(view).at(image, 0, 0);
#pragma unroll
    for (int s = 0; s < kThreadSlices; ++s)
      ViewAdder(pattern, shadows[view][own_slice + s], pixels, image.pitch, first_row)
          .add_to(sums[s]);
  }

  // The stores stream past the caches, which the views need.
  for_own([&](int s, int c, int r, float* voxel) { __stcs(voxel, sums[s][c][r]); });
}

/// Adds a view's faded share of the path to the shares of the thread's voxels.
__device__ __forceinline__ void add_share(const Backprojection& pattern, const TileShadow& shadow,
                                          float path, int first_row, Voxels& shares) {
  if (shadow.is_separable) {
    const float v = shadow.v.at(0, static_cast<float>(first_row + (lane_index() % kVoxelRows)));
    const float of_row = path * shadow.fade(pattern, Axis::y, v);
#pragma unroll
    for (int c = 0; c < kVoxelColumns; ++c) {
      const float of_column =
          shadow.fade(pattern, Axis::x, shadow.u.at(static_cast<float>(voxel_column(c)), 0));
#pragma unroll
      for (int r = 0; r < kVoxelRows; ++r)
        shares[c][r] = mad(__shfl_sync(kWholeWarp, of_row, r), of_column, shares[c][r]);
    }
    return;
  }
#pragma unroll
  for (int c = 0; c < kVoxelColumns; ++c) {
#pragma unroll
    for (int r = 0; r < kVoxelRows; ++r)
      shares[c][r] += path * shadow.fade(pattern, shadow.hit(voxel_column(c), first_row + r));
  }
}

constexpr int kRescaledSlices = 4;  ///< In a block.

/// A warp takes one tile of one slice, kVoxelRows rows at a time.
__global__ void __launch_bounds__(kWarp* kRescaledSlices, 6)
    rescale_voxels(const __grid_constant__ Backprojection pattern, const ViewProjection* views,
                   int count, bool has_all_views, float* sums, __half* halves) {
  __shared__ TileShadow shadows[kRescaledSlices][kWarp];
  const int slice = (blockIdx.x * kRescaledSlices) + warp_index();
  if (slice >= pattern.slices) return;
  TileShadow& own = shadows[warp_index()][lane_index()];
  const float largest = largest_of(halves == nullptr ? DType::float32 : DType::float16);

#pragma unroll 1
  for (int first_row = 0; first_row < Backprojection::kTile.height; first_row += kVoxelRows) {
    Voxels shares = {};
    float common = 0;
    bool is_seen_by_all = has_all_views;
#pragma unroll 1
    for (int first = 0; first < count; first += kWarp) {
      // Each lane works out one view's shadow, unless that is still there from the rows before.
      const bool has_view = first + lane_index() < count;
      const ViewProjection& view = views[has_view ? first + lane_index() : first];
      __syncwarp();
      if (first_row == 0 || count > kWarp)
        own = TileShadow::of(pattern, view, blockIdx.y, blockIdx.z, slice);
      __syncwarp();
      // Views that see the whole tile add one share to all voxels.
      const bool is_whole = has_view && own.cover == TileShadow::Cover::whole;
      is_seen_by_all &= __all_sync(kWholeWarp, is_whole || !has_view);
      float whole = is_whole ? view.path : 0;
#pragma unroll
      for (int step = kWarp / 2; step > 0; step /= 2)
        whole += __shfl_xor_sync(kWholeWarp, whole, step);
      common += whole;
      // The warp goes through the other views together, with a share for each voxel.
      unsigned partial =
          __ballot_sync(kWholeWarp, has_view && own.cover == TileShadow::Cover::partial);
      for (; partial != 0; partial &= partial - 1) {
        add_share(pattern, shadows[warp_index()][__ffs(partial) - 1],
                  __shfl_sync(kWholeWarp, view.path, __ffs(partial) - 1), first_row, shares);
      }
    }

    // Most tiles are seen by all views, and are final as they are.
    if (is_seen_by_all && halves == nullptr) return;
    // All loads come before the first division, so that they are in flight together.
    Voxels values = {};
    for_voxels(pattern, slice, first_row,
               [&](int c, int r, std::size_t index) { values[c][r] = sums[index]; });
    for_voxels(pattern, slice, first_row, [&](int c, int r, std::size_t index) {
      const float value =
          rescaled(values[c][r], is_seen_by_all ? 1 : common + shares[c][r], largest);
      halves == nullptr ? static_cast<void>(sums[index] = value)
                        : static_cast<void>(halves[index] = value);
    });
  }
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
        launch(add_views, grid, {kAddingThreads}, stream, buffers, image, pattern);
      }};
}

void finish_volume(const Backprojection& pattern, const ViewProjection* views, int count,
                   bool has_all_views, float* sums, std::byte* halves, cudaStream_t stream) {
  // With no views, the launch only loads the code.
  const dim3 grid(divide_up(pattern.slices, kRescaledSlices), pattern.tiles().width,
                  pattern.tiles().height);
  launch(rescale_voxels, count > 0 ? grid : dim3(1), {kWarp * kRescaledSlices}, stream, pattern,
         views, count, has_all_views, sums, reinterpret_cast<__half*>(halves));
}

}  // namespace tomoprep::cuda
