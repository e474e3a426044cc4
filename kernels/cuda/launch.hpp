#pragma once

// What host code sees of the CUDA kernels.

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "kernels/pass.hpp"
#include "kernels/survey.hpp"
#include "kernels/unpacking.hpp"
#include "kernels/view.hpp"

namespace tomoprep::cuda {

/// The largest power of two, up to 16, that divides the address of every row of a launch's frames.
struct Alignment {
  unsigned input = 0;
  unsigned output = 0;
};

/// The views of the current launch, in device memory. Kernels take everything that changes from
/// here, so one captured graph serves any frames.
struct Descriptor {
  int count = 0;
  Alignment alignment;
  std::array<View, kMaxLaunchViews> views{};
  std::array<ViewProjection, kMaxLaunchViews> projections{};  ///< Only for a plan with slices.
  std::array<CustomView, kMaxLaunchViews> custom_views{};  ///< Only for a plan with custom passes.
};

/// Fills the descriptor, and zeroes the views' counts, in stream order. The views travel as a
/// kernel's arguments, so no host memory has to outlive the call.
void describe(Descriptor* descriptor, std::span<const View> views, cudaStream_t stream);

/// Copies the views' projections, which are in host memory, to the descriptor in the same way.
void describe_projections(Descriptor* descriptor, std::span<const View> views, cudaStream_t stream);

/// Whether this build's kernels can run on the current device.
bool has_kernels();

/// An executor's device memory.
struct Buffers {
  const Descriptor* descriptor = nullptr;
  std::byte* fixed = nullptr;
  std::byte* views = nullptr;
  std::size_t view_bytes = 0;
  Moments* partials = nullptr;  ///< Partial sums of a pass that measures, by view and block.
  std::byte* work = nullptr;    ///< Scratch memory for the running pass.

  [[nodiscard]] TOMOPREP_PORTABLE PlanMemory memory(int slot) const {
    return {fixed, views + (slot * view_bytes)};
  }
};

/// A pass, ready to be launched or captured.
struct Kernel {
  int blocks = 0;  ///< How many partial sums a view gets, if the pass measures.
  std::size_t work_bytes = 0;
  std::size_t view_work_bytes = 0;  ///< Further scratch bytes for each view of a launch.
  /// Enqueues the pass for up to `views` views.
  std::function<void(const Buffers&, int views, cudaStream_t)> launch;
  /// The offset of a feed that only other kernels for this pass would read.
  std::optional<std::size_t> unread_feed{};
};

/// Enqueues the copy of `bytes` from each of `pinned` to `offset` in the memory of the view with
/// that index. Both ends must be aligned to 16 bytes, and have room up to the next multiple of
/// that.
void upload_feed(const Buffers& buffers, std::size_t offset,
                 std::span<const std::byte* const> pinned, std::size_t bytes, cudaStream_t stream);

/// Enqueues a copy to device memory, of bytes that travel as kernels' arguments. So they need not
/// outlive the call, and a graph that captures it holds them.
void put(void* to, std::span<const std::byte> bytes, cudaStream_t stream);

void unpack(const Buffers& buffers, const Unpacking& unpacking, std::span<const View> views,
            cudaStream_t stream);
void take_survey(const Buffers& buffers, const Survey& survey, int views, cudaStream_t stream);

/// Enqueues the merging of a pass's partial sums.
void merge_moments(const Buffers& buffers, const Measure& measure, int blocks, int views,
                   cudaStream_t stream);

Kernel prepare_backprojection(const Pass& pass, const Backprojection& pattern);

/// Enqueues the end of a volume: each voxel of `sums` is divided by the share of the path that has
/// seen it. The result goes to `halves` as float16, or if that is null, stays in place.
void finish_volume(const Backprojection& pattern, const ViewProjection* views, int count,
                   bool has_all_views, float* sums, std::byte* halves, cudaStream_t stream);

// `Ops` lists the types of the operations in the pass's chains. Each definition is in the header of
// its kernel, and is instantiated in pipeline/, which knows that list.
template <class Ops>
Kernel prepare(const Pass& pass, const Pointwise& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const Stencil& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const Scan& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const SparseMedians& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const FindBlades& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const LineEnds& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const MedianFilter& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const NonLocalMeans& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const Reshape& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const PlaneFilter& pattern);
template <class Ops>
Kernel prepare(const Pass& pass, const HistogramSearch& pattern);

}  // namespace tomoprep::cuda
