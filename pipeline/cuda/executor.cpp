#include "pipeline/cuda/executor.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "pipeline/cuda/passes.hpp"

namespace tomoprep {
namespace {

/// Upload, compute and download each have a stream, joined by events, so that three frames can be
/// in the three steps at once.
class CudaExecutor final : public Executor {
 public:
  CudaExecutor(Plan plan, const ExecutorOptions& options, int device)
      : device_(device),
        plan_(std::move(plan)),
        passes_(plan_, options, compute_.get()),
        resident_counts_(cuda::allocate_device(sizeof(Counts) * options.launch_views)) {
    plan_.constants.clear();
    if (passes_.feed_bytes() > 0)
      resident_feeds_ = cuda::allocate_pinned(passes_.feed_bytes() * options.launch_views);
    // A slot's feeds follow its input. Its counts follow its output, so one copy brings both.
    const std::size_t result_bytes = plan_.output_bytes() + sizeof(Counts);
    for (int i = 0; i < options.slots; ++i) {
      slots_.push_back({cuda::allocate_pinned(plan_.input_bytes() + passes_.feed_bytes()),
                        cuda::allocate_pinned(result_bytes),
                        cuda::allocate_device(plan_.input_bytes()),
                        cuda::allocate_device(result_bytes)});
    }
  }

  CudaExecutor(const CudaExecutor&) = delete;
  CudaExecutor& operator=(const CudaExecutor&) = delete;
  ~CudaExecutor() override {
    for (const auto* stream : {&upload_, &compute_, &download_}) {
      static_cast<void>(cudaStreamSynchronize(stream->get()));
    }
  }

  [[nodiscard]] int slots() const override { return static_cast<int>(slots_.size()); }

  std::span<std::byte> input(int slot) override {
    return {slots_[slot].host_input.get(), plan_.input_bytes()};
  }

  std::span<const float> output(int slot) override {
    return {reinterpret_cast<const float*>(slots_[slot].host_result.get()),
            plan_.output.size.pixels()};
  }

  void start(int slot, int index) override {
    const cuda::DeviceScope scope(device_);
    const Slot& own = slots_[slot];
    View view = plan_.view(index, own.input.get(), own.result.get());
    view.counts = reinterpret_cast<Counts*>(own.result.get() + plan_.output_bytes());

    cuda::copy(own.input.get(), own.host_input.get(), plan_.input_bytes(), upload_.get());
    cuda::order(upload_.get(), own.uploaded, compute_.get());
    passes_.launch({&view, 1}, own.host_input.get() + plan_.input_bytes());
    cuda::order(compute_.get(), own.computed, download_.get());
    cuda::copy(own.host_result.get(), own.result.get(), plan_.output_bytes() + sizeof(Counts),
               download_.get());
    cuda::check(cudaEventRecord(own.downloaded.get(), download_.get()), "record an event");
  }

  Counts finish(int slot) override {
    const Slot& own = slots_[slot];
    cuda::check(cudaEventSynchronize(own.downloaded.get()), "process a frame");
    Counts counts;
    std::memcpy(&counts, own.host_result.get() + plan_.output_bytes(), sizeof(counts));
    return counts;
  }

  void start_resident(std::span<const View> views) override {
    const cuda::DeviceScope scope(device_);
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
    const cuda::DeviceScope scope(device_);
    cuda::copy(host_counts_.data(), resident_counts_.get(), sizeof(Counts) * resident_,
               compute_.get());
    cuda::wait(compute_.get());
    return std::span(host_counts_).first(resident_);
  }

 private:
  struct Slot {
    cuda::PinnedMemory host_input;
    cuda::PinnedMemory host_result;
    cuda::DeviceMemory input;
    cuda::DeviceMemory result;
    cuda::Event uploaded = cuda::make_event();
    cuda::Event computed = cuda::make_event();
    cuda::Event downloaded = cuda::make_event();
  };

  int device_;
  Plan plan_;
  cuda::Stream upload_ = cuda::make_stream();
  cuda::Stream compute_ = cuda::make_stream();
  cuda::Stream download_ = cuda::make_stream();
  CudaPasses passes_;
  std::vector<Slot> slots_;
  cuda::DeviceMemory resident_counts_;
  cuda::PinnedMemory resident_feeds_;
  std::array<Counts, kMaxLaunchViews> host_counts_{};
  std::size_t resident_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_cuda_executor(Plan plan, const ExecutorOptions& options,
                                             int device) {
  return std::make_unique<CudaExecutor>(std::move(plan), options, device);
}

}  // namespace tomoprep
