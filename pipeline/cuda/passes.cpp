#include "pipeline/cuda/passes.hpp"

#include <algorithm>

#include "pipeline/cuda/common.hpp"
#include "stages/all.hpp"

namespace tomoprep {

CudaPasses::CudaPasses(const Plan& plan, const ExecutorOptions& options, cudaStream_t stream)
    : stream_(stream), feeds_(plan.feeds) {
  for (const PlannedPass& planned : plan.passes) {
    const Pass& pass = planned.pass;
    const auto prepare = [&](const auto& core) { return cuda::prepare<stages::Ops>(pass, core); };
    const std::optional<cuda::Kernel> common = cuda::prepare_common(pass);
    passes_.push_back({common ? *common : std::visit(prepare, pass.core), pass.output.measure});
  }
  allocate(plan, options.launch_views);

  // The descriptor starts with no views, so these runs load the code and touch no state.
  enqueue(1);
  for (int views = 1; options.graph; views = std::min(2 * views, options.launch_views)) {
    graphs_.push_back({views, capture(views)});
    cuda::check(cudaGraphLaunch(graphs_.back().graph.get(), stream_), "launch the graph");
    if (views == options.launch_views) break;
  }
  cuda::wait(stream_);
}

std::size_t CudaPasses::feed_bytes() const {
  std::size_t bytes = 0;
  for (const Feed& feed : feeds_) bytes += feed.bytes;
  return bytes;
}

void CudaPasses::launch(std::span<const View> views, std::byte* staging) const {
  const int count = static_cast<int>(views.size());
  for (int slot = 0; slot < count; ++slot) {
    for (const Feed& feed : feeds_) {
      feed.fill(views[slot].index, {staging, feed.bytes});
      cuda::copy(buffers_.memory(slot).own + feed.offset, staging, feed.bytes, stream_);
      staging += feed.bytes;
    }
  }
  cuda::describe(descriptor_, views, stream_);
  if (graphs_.empty()) return enqueue(count);
  const auto fitting = std::ranges::lower_bound(graphs_, count, {}, &Captured::views);
  cuda::check(cudaGraphLaunch(fitting->graph.get(), stream_), "launch the graph");
}

void CudaPasses::allocate(const Plan& plan, int views) {
  const auto zeroed = [&](std::size_t bytes) {
    std::byte* memory = memory_.emplace_back(cuda::allocate_device(bytes)).get();
    cuda::check(cudaMemsetAsync(memory, 0, bytes, stream_), "clear memory");
    return memory;
  };
  std::size_t work_bytes = 0;
  std::size_t partials = 0;
  for (const auto& [kernel, measure] : passes_) {
    work_bytes = std::max(work_bytes, kernel.work_bytes + (views * kernel.view_work_bytes));
    if (measure) partials = std::max<std::size_t>(partials, kernel.blocks);
  }
  descriptor_ = reinterpret_cast<cuda::Descriptor*>(zeroed(sizeof(cuda::Descriptor)));
  buffers_ = {.descriptor = descriptor_,
              .fixed = zeroed(plan.fixed_bytes + kSlackBytes),
              .views = zeroed((plan.view_bytes * views) + kSlackBytes),
              .view_bytes = plan.view_bytes,
              .partials = reinterpret_cast<Moments*>(zeroed(sizeof(Moments) * partials * views)),
              .work = zeroed(work_bytes)};
  for (const auto& [offset, bytes] : plan.constants) {
    cuda::copy(buffers_.fixed + offset, bytes.data(), bytes.size(), stream_);
  }
}

void CudaPasses::enqueue(int views) const {
  for (const auto& [kernel, measure] : passes_) {
    kernel.launch(buffers_, views, stream_);
    if (measure) cuda::merge_moments(buffers_, measure, kernel.blocks, views, stream_);
  }
}

cuda::GraphExec CudaPasses::capture(int views) const {
  // Global mode would make cudaMalloc fail in the host program's other threads meanwhile.
  cuda::check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "begin a capture");
  cudaGraph_t captured = nullptr;
  try {
    enqueue(views);
  } catch (...) {
    static_cast<void>(cudaStreamEndCapture(stream_, &captured));
    const cuda::Graph abandoned(captured);
    throw;
  }
  cuda::check(cudaStreamEndCapture(stream_, &captured), "capture the graph");
  const cuda::Graph graph(captured);
  cudaGraphExec_t instance = nullptr;
  cuda::check(cudaGraphInstantiateWithFlags(&instance, graph.get(), 0), "instantiate the graph");
  return cuda::GraphExec(instance);
}

}  // namespace tomoprep
