#include "pipeline/backend/cuda/passes.hpp"

#include <algorithm>
#include <array>

#include "base/trace.hpp"
#include "pipeline/backend/cuda/custom.hpp"
#include "pipeline/backend/cuda/kernels.hpp"

namespace tomoprep {

CudaPasses::CudaPasses(const Plan& plan, const ExecutorOptions& options, cudaStream_t stream)
    : stream_(stream),
      passes_(prepare(plan)),
      functions_(plan.functions),
      unpacking_(plan.unpacking),
      survey_(plan.survey.kernel) {
  const trace::Range range("capture");
  for (std::size_t i = 0; options.timed && i <= passes_.size(); ++i)
    clocks_.push_back(cuda::make_event(true));
  allocate(plan, options.launch_views);
  load(plan);

  // With no views in the descriptor, these runs load the kernels' code and touch no state.
  cuda::describe(descriptor_, {}, stream_);
  if (!plan.feeds.empty()) cuda::upload_feed(buffers_, 0, {}, 0, stream_);
  if (unpacking_) cuda::unpack(buffers_, unpacking_, {}, stream_);
  const std::array<CustomView, kMaxLaunchViews> no_views{};
  cuda::put(&descriptor_->custom_views, std::as_bytes(std::span(no_views)), stream_);
  enqueue(1, stream_, false);
  for (int views = 1; options.graph && plan.can_be_captured();) {
    graphs_.push_back(capture(views));
    cuda::check(cudaGraphLaunch(graphs_.back().graph.get(), stream_), "launch the graph");
    if (views == options.launch_views) break;
    // A graph for each number of views leaves no block idle. With cuFFT, though, graphs grow with
    // the views and so many would take too long to capture, so the number doubles instead. The
    // caller's kernels, which do not read the descriptor, need the exact number.
    const bool grows = functions_.empty() && graphs_.back().nodes > graphs_.front().nodes;
    views = grows ? std::min(2 * views, options.launch_views) : views + 1;
  }
  cuda::wait(stream_);
}

std::size_t CudaPasses::bytes_for(const Plan& plan, int launch_views) {
  const Bytes bytes = lay_out(plan, prepare(plan), launch_views);
  return sizeof(cuda::Descriptor) + bytes.fixed + bytes.views + bytes.partials + bytes.work;
}

void CudaPasses::load(const Plan& plan) const {
  for (const auto& [offset, bytes] : plan.constants) {
    cuda::copy(buffers_.fixed + offset, bytes.data(), bytes.size(), stream_);
  }
  cuda::wait(stream_);
}

bool CudaPasses::reads(const Feed& feed) const {
  return feed.bytes > 0 && std::ranges::none_of(passes_, [&](const Prepared& pass) {
           return pass.kernel.unread_feed == feed.offset;
         });
}

void CudaPasses::feed(std::span<const Work> work, std::span<const Feed> feeds) const {
  for (const Feed& feed : feeds) {
    std::array<const std::byte*, kMaxLaunchViews> pinned{};
    std::ranges::transform(work, pinned.begin(),
                           [&](const Work& one) { return one.feeds + feed.staged; });
    if (reads(feed))
      cuda::upload_feed(buffers_, feed.offset, std::span(pinned).first(work.size()), feed.bytes,
                        stream_);
  }
}

void CudaPasses::feed_by_value(std::span<const Work> work, std::span<const Feed> feeds,
                               cudaStream_t stream) const {
  for (const Feed& feed : feeds) {
    for (int view = 0; view < std::ssize(work) && reads(feed); ++view)
      cuda::put(buffers_.memory(view).own + feed.offset,
                {work[view].feeds + feed.staged, feed.bytes}, stream);
  }
}

void CudaPasses::launch(std::span<const Work> work, std::span<View> views, cudaStream_t stream,
                        bool is_captured) const {
  const int count = static_cast<int>(views.size());
  if (unpacking_) {
    cuda::unpack(buffers_, unpacking_, views, stream);
    for (int view = 0; view < count; ++view)
      unpacking_.redirect(views[view], buffers_.memory(view));
  }
  cuda::describe(descriptor_, views, stream);
  if (views.front().projection != nullptr) cuda::describe_projections(descriptor_, views, stream);
  std::array<CustomView, kMaxLaunchViews> told;
  std::ranges::transform(work, told.begin(), &Work::custom_view);
  const auto custom_views = std::span(told).first(count);
  if (!functions_.empty())
    cuda::put(&descriptor_->custom_views, std::as_bytes(custom_views), stream);
  if (graphs_.empty() || is_captured) return enqueue(count, stream, is_captured, custom_views);
  const trace::Range range("graph");
  const auto fitting = std::ranges::lower_bound(graphs_, count, {}, &Captured::views);
  cuda::check(cudaGraphLaunch(fitting->graph.get(), stream), "launch the graph");
}

void CudaPasses::read_times(std::span<double> pass_ms) const {
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    float ms = 0;
    cuda::check(cudaEventElapsedTime(&ms, clocks_[i].get(), clocks_[i + 1].get()), "time a pass");
    pass_ms[i] = ms;
  }
}

std::vector<CudaPasses::Prepared> CudaPasses::prepare(const Plan& plan) {
  std::vector<Prepared> passes;
  for (const PlannedPass& planned : plan.passes) {
    const Pass& pass = planned.pass;
    std::optional<Pass> custom;
    const auto kernel_of = [&]<class Pattern>(const Pattern& pattern) {
      if constexpr (std::is_same_v<Pattern, CustomPass>) {
        custom = pass;
        return cuda::Kernel();
      } else {
        return cuda::kernel_for(pass, pattern);
      }
    };
    cuda::Kernel kernel = std::visit(kernel_of, pass.pattern);
    passes.push_back({std::move(kernel), pass.output.measure, planned.work(),
                      plan.pass_name(passes.size()), custom});
  }
  return passes;
}

CudaPasses::Bytes CudaPasses::lay_out(const Plan& plan, std::span<const Prepared> passes,
                                      int views) {
  Bytes bytes{plan.fixed_bytes + kSlackBytes, (plan.view_bytes * views) + kSlackBytes, 0, 0};
  for (const Prepared& pass : passes) {
    const cuda::Kernel& kernel = pass.kernel;
    bytes.work = std::max(bytes.work, kernel.work_bytes + (views * kernel.view_work_bytes));
    if (pass.measure)
      bytes.partials = std::max(bytes.partials, sizeof(Moments) * kernel.blocks * views);
  }
  return bytes;
}

void CudaPasses::allocate(const Plan& plan, int views) {
  const auto zeroed = [&](std::size_t bytes) {
    std::byte* memory = memory_.emplace_back(cuda::allocate_device(bytes)).get();
    cuda::check(cudaMemsetAsync(memory, 0, bytes, stream_), "clear memory");
    return memory;
  };
  const Bytes bytes = lay_out(plan, passes_, views);
  descriptor_ = reinterpret_cast<cuda::Descriptor*>(zeroed(sizeof(cuda::Descriptor)));
  buffers_ = {.descriptor = descriptor_,
              .fixed = zeroed(bytes.fixed),
              .views = zeroed(bytes.views),
              .view_bytes = plan.view_bytes,
              .partials = reinterpret_cast<Moments*>(zeroed(bytes.partials)),
              .work = zeroed(bytes.work)};
}

void CudaPasses::enqueue(int views, cudaStream_t stream, bool capturing,
                         std::span<const CustomView> custom_views) const {
  const auto clock = [&](std::size_t i) {
    if (clocks_.empty()) return;
    // During capture, a plain event record would only become a dependency in the graph.
    const unsigned flags = capturing ? cudaEventRecordExternal : cudaEventRecordDefault;
    cuda::check(cudaEventRecordWithFlags(clocks_[i].get(), stream, flags), "record an event");
  };
  {
    const trace::Range range("survey");
    cuda::order(stream, survey_event_, survey_stream_.get());
    cuda::take_survey(buffers_, survey_, views, survey_stream_.get());
    cuda::record(survey_event_, survey_stream_.get());
    if (!clocks_.empty()) cuda::follow(stream, survey_event_);  // A timed pass runs alone.
  }
  trace::Sequence stages;
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    const Prepared& pass = passes_[i];
    stages.enter(pass.stages);
    const trace::Range range(pass.name.c_str());
    clock(i);
    if (pass.custom) {
      call_on_gpu(functions_[std::get<CustomPass>(pass.custom->pattern).function], *pass.custom,
                  buffers_, views, custom_views, stream);
      continue;
    }
    pass.kernel.launch(buffers_, views, stream);
    if (pass.measure)
      cuda::merge_moments(buffers_, pass.measure, pass.kernel.blocks, views, stream);
  }
  clock(passes_.size());
  cuda::follow(stream, survey_event_);
}

CudaPasses::Captured CudaPasses::capture(int views) const {
  // Global mode would make cudaMalloc fail in the host program's other threads meanwhile.
  cuda::check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "begin a capture");
  cudaGraph_t captured = nullptr;
  try {
    enqueue(views, stream_, true);
  } catch (...) {
    static_cast<void>(cudaStreamEndCapture(stream_, &captured));
    const cuda::Graph abandoned(captured);
    throw;
  }
  cuda::check(cudaStreamEndCapture(stream_, &captured), "capture the graph");
  const cuda::Graph graph(captured);
  std::size_t nodes = 0;
  cuda::check(cudaGraphGetNodes(graph.get(), nullptr, &nodes), "count the graph's nodes");
  cudaGraphExec_t instance = nullptr;
  cuda::check(cudaGraphInstantiateWithFlags(&instance, graph.get(), 0), "instantiate the graph");
  return {views, nodes, cuda::GraphExec(instance)};
}

}  // namespace tomoprep
