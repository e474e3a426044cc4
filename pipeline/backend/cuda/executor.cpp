#include "pipeline/backend/cuda/executor.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "pipeline/backend/cuda/passes.hpp"
#include "pipeline/backend/cuda/volume.hpp"
#include "pipeline/backend/slot_memory.hpp"

namespace tomoprep {
namespace {

cudaPointerAttributes look_up(const void* address) {
  cudaPointerAttributes found{};
  cuda::check(cudaPointerGetAttributes(&found, address), "look up an address");
  return found;
}

bool is_pinned(const void* address) { return look_up(address).type == cudaMemoryTypeHost; }

/// The memory that an executor needs beside its passes', in bytes. Device frames belong to a launch
/// in flight and not to a slot, so a deep queue of host frames costs host memory only.
struct Layout {
  Layout(const Plan& plan, const ExecutorOptions& options)
      // One launch each in upload, compute and download, and one waiting.
      : flights(options.timed ? 1 : std::min(options.slots, 4)),
        slot(plan, options),
        thumbnail(plan.survey.kernel.thumbnail_bytes()),
        counts(
            round_up((sizeof(ViewReadings) + thumbnail) * options.launch_views, SlotLayout::kPage)),
        feeds(plan.feed_bytes * options.feed_rooms()),
        flight_on_device(counts + slot.input + (options.results == Side::host ? slot.result : 0)),
        slot_on_host(slot.input + (options.results == Side::host ? slot.output : 0)),
        slot_on_device(options.results == Side::device ? slot.output : 0) {}

  int flights;
  SlotLayout slot;
  std::size_t thumbnail;
  std::size_t counts;            ///< A launch's readings, and after them its thumbnails.
  std::size_t feeds;             ///< All feed rooms together.
  std::size_t flight_on_device;  ///< Counts, then the frame and the result that cross the bus.
  std::size_t slot_on_host;
  std::size_t slot_on_device;
};

/// The GPU's executor. Upload, compute and download each have a stream, joined by events, so that
/// they overlap for three frames.
class CudaExecutor final : public Executor {
 public:
  CudaExecutor(const Plan& plan, const ExecutorOptions& options, int device)
      : Executor(options),
        device_(device),
        input_(plan.input),
        output_(plan.output),
        layout_(plan, options),
        passes_(plan, options, compute_.get()),
        pass_ms_(plan.passes.size()),
        feeds_(cuda::allocate_pinned(layout_.feeds)),
        marks_(options.slots + 1) {
    if (plan.volume) volume_.emplace(*plan.volume, options.results, device, compute_.get());
    for (int i = 0; i < layout_.flights; ++i) {
      flights_.push_back(
          {cuda::allocate_pinned(layout_.counts), cuda::allocate_device(layout_.flight_on_device)});
    }
    // Pinning huge pages that are already resident takes a fraction of cudaMallocHost's time.
    SlotMemory* lent = options.memory.get();
    if (lent != nullptr && !lent->pinning())
      lent->pinning() = pin_for_cuda(lent->data(), lent->size(), device);
    const std::size_t input_bytes = layout_.slot.input * options.slots;
    const bool borrows = lent != nullptr && lent->pinning();
    if (!borrows) pinned_ = cuda::allocate_pinned(input_bytes);
    inputs_ = borrows ? lent->data() : pinned_.get();
    const auto allocate = [&](std::size_t bytes) {
      return options.results == Side::host ? cuda::shared(cuda::allocate_pinned(bytes), device)
                                           : cuda::shared(cuda::allocate_device(bytes), device);
    };
    outputs_ = borrows && options.results == Side::host
                   ? OutputMemory(layout_.slot.output, options.slots, inputs_ + input_bytes)
                   : OutputMemory(layout_.slot.output, options.slots, allocate);
  }

  CudaExecutor(const CudaExecutor&) = delete;
  CudaExecutor& operator=(const CudaExecutor&) = delete;
  ~CudaExecutor() override {
    closing_.emplace(device_);
    for (const auto* stream : {&upload_, &compute_, &download_, &late_download_}) {
      static_cast<void>(cudaStreamSynchronize(stream->get()));
    }
  }

  [[nodiscard]] std::byte* input(int slot) const override {
    return layout_.slot.input == 0 ? nullptr : inputs_ + (slot * layout_.slot.input);
  }

  [[nodiscard]] std::byte* output(int slot) const override { return outputs_.at(slot); }

  [[nodiscard]] std::shared_ptr<void> share(int slot) const override {
    return slot < options().slots ? outputs_.share(slot) : volume_.value().share();
  }

  [[nodiscard]] std::byte* feed_room(int index) const override {
    return feeds_.get() + (layout_.feeds / feed_rooms() * index);
  }

  [[nodiscard]] bool reads(const Feed& feed) const override { return passes_.reads(feed); }

  [[nodiscard]] std::byte* volume() const override { return volume_.value().result(); }

  std::span<const std::byte> fetch_slice(int slice, std::span<std::byte> room) override {
    const cuda::DeviceScope scope(device_);
    cuda::copy(room.data(), volume_.value().on_device() + (slice * room.size()), room.size(),
               late_download_.get());
    cuda::wait(late_download_.get());
    return room;
  }

  [[nodiscard]] bool is_remote() const override { return true; }

  [[nodiscard]] bool reaches(const void* address) const override {
    const cuda::DeviceScope scope(device_);
    const cudaPointerAttributes found = look_up(address);
    return found.devicePointer == address &&
           (found.type != cudaMemoryTypeDevice || found.device == device_);
  }

  void mark(int slot, Mark mark, void* stream) override {
    const cuda::DeviceScope scope(device_);
    const Marks& own = marks_[slot];
    cuda::record(mark == Mark::submitted ? own.submitted : own.released,
                 static_cast<cudaStream_t>(stream));
  }

  [[nodiscard]] int room() const override {
    return started_ - collected_ < flights_.size() ? options().launch_views : 0;
  }

  void start(std::span<const Work> work, std::span<const Feed> feeds) override {
    const cuda::DeviceScope scope(device_);
    Flight& flight = flights_[started_ % flights_.size()];
    flight.views = work.size();
    std::array<View, kMaxLaunchViews> views;
    for (std::size_t i = 0; i < work.size(); ++i) {
      views.at(i) = work[i].view;
      views[i].counts = reinterpret_cast<ViewReadings*>(flight.device.get()) + i;
      flight.thumbnails.at(i) = views[i].thumbnail;
      if (views[i].thumbnail != nullptr)
        views[i].thumbnail = thumbnail_in(flight.device.get(), flight, i);
      if (volume_) {
        views[i].projection = &work[i].projection;
        views[i].output = volume_->sums();
        if (work[i].projection.is_first) cuda::follow(compute_.get(), marks_.back().released);
      }
      const Marks& marks = marks_[work[i].slot];
      if (work[i].after_submitted) cuda::follow(compute_.get(), marks.submitted);
      if (work[i].after_released) cuda::follow(compute_.get(), marks.released);
    }
    passes_.feed(work, feeds);
    if (options().frames == Side::host) upload(views[0], flight);
    const bool downloads = options().results == Side::host && !volume_;
    if (downloads) {
      views[0].output = result_of(flight);
      views[0].output_pitch = output_.pitch();
    }
    passes_.launch(work, std::span(views).first(work.size()), compute_.get());

    cuda::order(compute_.get(), flight.computed, download_.get());
    cuda::copy(flight.host.get(), flight.device.get(),
               (sizeof(ViewReadings) + layout_.thumbnail) * work.size(), download_.get());
    flight.unpinned.reset();
    if (downloads) {
      const View& view = work[0].view;
      if (view.output == output(work[0].slot) || is_pinned(view.output)) {
        download(view, flight, download_.get());
      } else {
        flight.unpinned = view;
      }
    }
    cuda::record(flight.downloaded, download_.get());
    ++started_;
  }

  void finish_volume(std::span<const ViewProjection> views, bool has_all_views) override {
    const cuda::DeviceScope scope(device_);
    Flight& flight = flights_[started_ % flights_.size()];
    flight.views = 1;
    flight.thumbnails = {};
    volume_.value().finish(views, has_all_views, compute_.get());
    cuda::record(flight.downloaded, compute_.get());
    ++started_;
  }

  std::span<const ViewReadings> collect() override {
    const cuda::DeviceScope scope(device_);
    const Flight& flight = flights_[collected_ % flights_.size()];
    const cudaError_t status = cudaEventQuery(flight.downloaded.get());
    if (status == cudaErrorNotReady) return {};
    cuda::check(status, "process a frame");
    if (flight.unpinned) {
      download(*flight.unpinned, flight, late_download_.get());
      cuda::wait(late_download_.get());
    }
    for (std::size_t i = 0; i < flight.views && flight.thumbnails.at(i) != nullptr; ++i)
      std::copy_n(thumbnail_in(flight.host.get(), flight, i), layout_.thumbnail,
                  flight.thumbnails[i]);
    if (options().timed) passes_.read_times(pass_ms_);
    ++collected_;
    return {reinterpret_cast<const ViewReadings*>(flight.host.get()), flight.views};
  }

  [[nodiscard]] std::span<const double> pass_ms() const override { return pass_ms_; }

  void enqueue(std::span<const Work> work, std::span<const Feed> feeds, void* callers) override {
    const cuda::DeviceScope scope(device_);
    auto* stream = static_cast<cudaStream_t>(callers);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cuda::check(cudaStreamIsCapturing(stream, &capture), "look at the caller's stream");
    const bool is_captured = capture != cudaStreamCaptureStatusNone;
    is_in_callers_graph_ = is_in_callers_graph_ || is_captured;
    const Flight& flight = flights_.front();
    std::array<View, kMaxLaunchViews> views;
    for (std::size_t i = 0; i < work.size(); ++i) {
      views.at(i) = work[i].view;
      views[i].counts = reinterpret_cast<ViewReadings*>(flight.device.get()) + i;
    }
    // All launches share their images, so each follows the last one, by way of the compute stream.
    if (!is_captured) cuda::order(compute_.get(), flight.uploaded, stream);
    passes_.feed_by_value(work, feeds, stream);
    passes_.launch(work, std::span(views).first(work.size()), stream, is_captured);
    if (!is_captured) cuda::order(stream, flight.uploaded, compute_.get());
  }

  /// Warms up the copy streams, whose first copy is slow. The passes have already run at capture.
  void warm_up() override {
    const cuda::DeviceScope scope(device_);
    const Flight& flight = flights_.front();
    cuda::copy(flight.device.get(), flight.host.get(), layout_.counts, upload_.get());
    cuda::wait(upload_.get());
    cuda::copy(flight.host.get(), flight.device.get(), layout_.counts, download_.get());
    cuda::wait(download_.get());
  }

  void load(const Plan& plan) override {
    const cuda::DeviceScope scope(device_);
    passes_.load(plan);
  }

  void rebuild(const Plan& plan) override {
    const cuda::DeviceScope scope(device_);
    if (is_in_callers_graph_) {
      throw UsageError(
          "this calibration needs new passes, but a graph of yours has captured the old ones; "
          "build a new pipeline");
    }
    const std::size_t feed_bytes = Layout(plan, options()).feeds;
    cuda::PinnedMemory feeds = cuda::allocate_pinned(feed_bytes);
    passes_ = CudaPasses(plan, options(), compute_.get());
    pass_ms_.resize(plan.passes.size());
    feeds_ = std::move(feeds);
    layout_.feeds = feed_bytes;
  }

 private:
  struct Flight {
    cuda::PinnedMemory host;
    cuda::DeviceMemory device;
    std::size_t views = 0;
    std::array<std::uint8_t*, kMaxLaunchViews> thumbnails{};  ///< Where each goes on the host.
    /// The view, if its output is in pageable memory. A copy to such memory blocks until its stream
    /// reaches it, which on a hung GPU is never, so collect() makes it once the result is ready.
    std::optional<View> unpinned{};
    cuda::Event uploaded = cuda::make_event();
    cuda::Event computed = cuda::make_event();
    cuda::Event downloaded = cuda::make_event();
  };

  struct Marks {
    cuda::Event submitted = cuda::make_event();
    cuda::Event released = cuda::make_event();
  };

  void upload(View& view, const Flight& flight) const {
    std::byte* frame = flight.device.get() + layout_.counts;
    cuda::copy_rows(frame, input_.pitch(), view.input, view.input_pitch, input_.pitch(),
                    input_.size.height, upload_.get());
    cuda::order(upload_.get(), flight.uploaded, compute_.get());
    view.input = frame;
    view.input_pitch = input_.pitch();
  }

  [[nodiscard]] std::uint8_t* thumbnail_in(std::byte* memory, const Flight& flight,
                                           std::size_t view) const {
    return reinterpret_cast<std::uint8_t*>(memory) + (sizeof(ViewReadings) * flight.views) +
           (layout_.thumbnail * view);
  }

  [[nodiscard]] std::byte* result_of(const Flight& flight) const {
    return flight.device.get() + layout_.counts + layout_.slot.input;
  }

  void download(const View& view, const Flight& flight, cudaStream_t stream) const {
    cuda::copy_rows(view.output, view.output_pitch, result_of(flight), output_.pitch(),
                    output_.pitch(), output_.size.height, stream);
  }

  // Declared first, so that the device stays current while the other members are destroyed.
  std::optional<cuda::DeviceScope> closing_;
  int device_;
  SweepInfo input_;
  SweepInfo output_;
  Layout layout_;
  cuda::Stream upload_ = cuda::make_stream("tomoprep upload");
  cuda::Stream compute_ = cuda::make_stream("tomoprep compute");
  cuda::Stream download_ = cuda::make_stream("tomoprep download");
  cuda::Stream late_download_ = cuda::make_stream("tomoprep unpinned download");
  CudaPasses passes_;
  std::vector<double> pass_ms_;
  std::optional<CudaVolume> volume_;
  cuda::PinnedMemory feeds_;
  /// The slots' inputs, unless the options lend memory that can be pinned.
  cuda::PinnedMemory pinned_;
  std::byte* inputs_ = nullptr;
  OutputMemory outputs_;
  bool is_in_callers_graph_ = false;
  std::vector<Marks> marks_;
  std::vector<Flight> flights_;
  std::size_t started_ = 0;
  std::size_t collected_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_cuda_executor(const Plan& plan, const ExecutorOptions& options,
                                             int device) {
  return std::make_unique<CudaExecutor>(plan, options, device);
}

Footprint cuda_memory_need(const Plan& plan, const ExecutorOptions& options) {
  const Layout layout(plan, options);
  const Footprint volume =
      plan.volume ? CudaVolume::footprint(*plan.volume, options.results) : Footprint{};
  return {volume.host + (layout.slot_on_host * options.slots) + (layout.counts * layout.flights) +
              layout.feeds,
          volume.device + (layout.slot_on_device * options.slots) +
              (layout.flight_on_device * layout.flights) +
              CudaPasses::bytes_for(plan, options.launch_views)};
}

std::shared_ptr<void> pin_for_cuda(void* memory, std::size_t bytes, int device) {
  if (is_pinned(memory)) return {memory, [](void*) {}};  // Its owner has pinned it already.
  if (cudaHostRegister(memory, bytes, cudaHostRegisterPortable) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return nullptr;
  }
  return {memory, [device](void* pinned) {
            const cuda::DeviceScope scope(device);
            cuda::Destroy<cudaHostUnregister>()(pinned);
          }};
}

}  // namespace tomoprep
