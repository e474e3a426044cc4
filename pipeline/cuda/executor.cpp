#include "pipeline/cuda/executor.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "pipeline/cuda/passes.hpp"
#include "pipeline/slot_memory.hpp"

namespace tomoprep {
namespace {

/// Pinning huge pages that are already there takes a fraction of the time of cudaMallocHost. False
/// where the driver will not have them.
bool pin(SlotMemory& memory) {
  if (memory.pinning()) return true;
  if (cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterPortable) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return false;
  }
  memory.pinning() = std::shared_ptr<void>(memory.data(), cuda::Destroy<cudaHostUnregister>());
  return true;
}

/// Makes the plan's feeds call those in `current`, which can then change from sweep to sweep.
Plan fed_from(const std::vector<Feed>& current, Plan plan) {
  for (std::size_t i = 0; i < plan.feeds.size(); ++i) {
    plan.feeds[i].fill = [&current, i](int view, std::span<std::byte> bytes) {
      current[i].fill(view, bytes);
    };
  }
  return plan;
}

/// Upload, compute and download each have a stream, joined by events, so that three frames can be
/// in the three steps at once.
class CudaExecutor final : public Executor {
 public:
  CudaExecutor(Plan plan, const ExecutorOptions& options, Gpu gpu)
      : gpu_(gpu),
        feeds_(plan.feeds),
        plan_(fed_from(feeds_, std::move(plan))),
        layout_(plan_),
        passes_(plan_, options, compute_.get()),
        resident_counts_(cuda::allocate_device(sizeof(Counts) * options.launch_views)) {
    plan_.constants.clear();
    if (passes_.feed_bytes() > 0)
      resident_feeds_ = cuda::allocate_pinned(passes_.feed_bytes() * options.launch_views);
    if (options.slots == 0) return;
    const std::size_t bytes = layout_.bytes * options.slots;
    if (options.memory && pin(*options.memory)) {
      lent_ = options.memory;
    } else {
      pinned_ = cuda::allocate_pinned(bytes);
    }
    std::byte* host = lent_ ? lent_->data() : pinned_.get();
    // The feeds go straight to the passes' memory, so a slot on the device has no room for them.
    const std::size_t stride = layout_.feeds + (layout_.bytes - layout_.output);
    frames_ = cuda::allocate_device(stride * options.slots);
    for (int i = 0; i < options.slots; ++i) {
      std::byte* own = frames_.get() + (i * stride);
      slots_.push_back({host + (i * layout_.bytes), own, own + layout_.feeds});
    }
  }

  CudaExecutor(const CudaExecutor&) = delete;
  CudaExecutor& operator=(const CudaExecutor&) = delete;
  ~CudaExecutor() override {
    gpu_.settle();
    for (const auto* stream : {&upload_, &compute_, &download_}) {
      static_cast<void>(cudaStreamSynchronize(stream->get()));
    }
  }

  [[nodiscard]] int slots() const override { return static_cast<int>(slots_.size()); }

  std::span<std::byte> input(int slot) override { return {slots_[slot].host, plan_.input_bytes()}; }

  std::span<const std::byte> output(int slot) override {
    return {slots_[slot].host + layout_.output, plan_.output_bytes()};
  }

  void adopt(const Plan& plan) override {
    plan_.input = plan.input;
    feeds_ = plan.feeds;
  }

  void start(int slot, int index) override {
    const cuda::DeviceScope scope = gpu_.scope();
    const Slot& own = slots_[slot];
    const std::size_t counts_at = layout_.counts - layout_.output;
    View view = plan_.view(index, own.input, own.result);
    view.counts = reinterpret_cast<Counts*>(own.result + counts_at);

    cuda::copy(own.input, own.host, plan_.input_bytes(), upload_.get());
    cuda::order(upload_.get(), own.uploaded, compute_.get());
    passes_.launch({&view, 1}, own.host + layout_.feeds);
    cuda::order(compute_.get(), own.computed, download_.get());
    cuda::copy(own.host + layout_.output, own.result, counts_at + sizeof(Counts), download_.get());
    cuda::check(cudaEventRecord(own.downloaded.get(), download_.get()), "record an event");
  }

  Counts finish(int slot) override {
    const cuda::DeviceScope scope = gpu_.scope();
    const Slot& own = slots_[slot];
    cuda::check(cudaEventSynchronize(own.downloaded.get()), "process a frame");
    Counts counts;
    std::memcpy(&counts, own.host + layout_.counts, sizeof(counts));
    return counts;
  }

  void start_resident(std::span<const View> views) override {
    const cuda::DeviceScope scope = gpu_.scope();
    std::array<View, kMaxLaunchViews> counted{};
    resident_ = views.size();
    for (std::size_t i = 0; i < resident_; ++i) {
      counted.at(i) = views[i];
      counted[i].counts = reinterpret_cast<Counts*>(resident_counts_.get()) + i;
    }
    if (resident_feeds_) cuda::wait(compute_.get());
    passes_.launch(std::span(counted).first(resident_), resident_feeds_.get());
  }

  std::span<const Counts> finish_resident() override {
    const cuda::DeviceScope scope = gpu_.scope();
    cuda::copy(host_counts_.data(), resident_counts_.get(), sizeof(Counts) * resident_,
               compute_.get());
    cuda::wait(compute_.get());
    return std::span(host_counts_).first(resident_);
  }

 private:
  struct Slot {
    std::byte* host;  ///< Laid out by `layout_`.
    std::byte* input;
    std::byte* result;
    cuda::Event uploaded = cuda::make_event();
    cuda::Event computed = cuda::make_event();
    cuda::Event downloaded = cuda::make_event();
  };

  Gpu gpu_;
  std::vector<Feed> feeds_;
  Plan plan_;
  SlotLayout layout_;
  cuda::Stream upload_ = cuda::make_stream();
  cuda::Stream compute_ = cuda::make_stream();
  cuda::Stream download_ = cuda::make_stream();
  CudaPasses passes_;
  std::shared_ptr<SlotMemory> lent_;
  cuda::PinnedMemory pinned_;  ///< Where none is lent.
  cuda::DeviceMemory frames_;
  std::vector<Slot> slots_;
  cuda::DeviceMemory resident_counts_;
  cuda::PinnedMemory resident_feeds_;
  std::array<Counts, kMaxLaunchViews> host_counts_{};
  std::size_t resident_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_cuda_executor(Plan plan, const ExecutorOptions& options, Gpu gpu) {
  return std::make_unique<CudaExecutor>(std::move(plan), options, gpu);
}

}  // namespace tomoprep
