#include "pipeline/backend/cpu/executor.hpp"

#include <utility>

#include "base/parallel.hpp"
#include "kernels/cpu/backprojection.hpp"
#include "pipeline/backend/cpu/passes.hpp"
#include "pipeline/backend/slot_memory.hpp"

namespace tomoprep {
namespace {

/// The CPU's executor. start() is synchronous, and the kernels use the frames without copying them.
class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Plan& plan, const ExecutorOptions& options, CpuThreads& threads)
      : Executor(options),
        threads_(threads),
        input_(plan.input),
        output_(plan.output),
        layout_(plan, options),
        passes_(std::make_unique<CpuPasses>(plan, threads, options.launch_views)),
        volume_(plan.volume),
        sums_(allocate_host(volume_ ? volume_->sum_bytes() + volume_->extra_bytes() : 0)),
        feed_bytes_(plan.feed_bytes),
        feeds_(allocate_host(feed_bytes_ * feed_rooms())),
        memory_(options.memory ? options.memory
                               : std::make_shared<SlotMemory>(layout_.input * options.slots)),
        outputs_(options.memory ? OutputMemory(layout_.output, options.slots,
                                               memory_->data() + (layout_.input * options.slots))
                                : OutputMemory(layout_.output, options.slots, allocate_host)) {}

  [[nodiscard]] std::byte* input(int slot) const override {
    return layout_.input == 0 ? nullptr : memory_->data() + (slot * layout_.input);
  }

  [[nodiscard]] std::byte* output(int slot) const override { return outputs_.at(slot); }

  [[nodiscard]] std::shared_ptr<void> share(int slot) const override {
    return slot < options().slots ? outputs_.share(slot) : sums_;
  }

  [[nodiscard]] std::byte* feed_room(int index) const override {
    return feeds_.get() + (index * feed_bytes_);
  }
  [[nodiscard]] std::byte* volume() const override {
    return sums_.get() + (volume_.value().extra_bytes() > 0 ? volume_.value().sum_bytes() : 0);
  }
  std::span<const std::byte> fetch_slice(int slice, std::span<std::byte> room) override {
    return {volume() + (slice * room.size()), room.size()};
  }
  [[nodiscard]] bool is_remote() const override { return false; }
  [[nodiscard]] bool reaches(const void* /*address*/) const override { return true; }
  void mark(int /*slot*/, Mark /*mark*/, void* /*stream*/) override {}

  [[nodiscard]] int room() const override { return counts_.empty() ? options().launch_views : 0; }

  void start(std::span<const Work> work, std::span<const Feed> feeds) override {
    for (std::size_t view = 0; view < work.size(); ++view) {
      for (const Feed& feed : feeds) passes_->feed(view, feed, work[view].feeds + feed.staged);
    }
    counts_ = passes_->run(work, volume_ ? sums_.get() : nullptr);
  }

  void finish_volume(std::span<const ViewProjection> views, bool has_all_views) override {
    threads_.run([&] {
      cpu::finish_volume(volume_.value().pattern, views, has_all_views,
                         reinterpret_cast<float*>(sums_.get()), output_.type, volume());
    });
    counts_ = {&no_counts_, 1};
  }

  std::span<const ViewReadings> collect() override { return std::exchange(counts_, {}); }

  [[nodiscard]] std::span<const double> pass_ms() const override { return passes_->pass_ms(); }

  void warm_up() override {
    // After the first time, the volume may be in the caller's hands.
    if (touched_ && volume_) return;
    if (!touched_) {
      memory_->touch(threads_.count(), {});
      parallel_for_blocking(options().slots, threads_.count(), [&](std::size_t slot) {
        for (std::size_t at = 0; at < layout_.output; at += SlotLayout::kPage)
          outputs_.at(static_cast<int>(slot))[at] = {};
      });
    }
    touched_ = true;
    // A dummy frame, one row with a pitch of 0, faults in the passes' memory and starts the
    // threads.
    const HostMemory row = allocate_host(input_.pitch());
    const HostMemory result = allocate_host(output_.frame_bytes());
    Work work;
    View& view = work.view;
    view.input = row.get();
    view.output = result.get();
    view.output_pitch = output_.pitch();
    work.projection.is_first = true;
    passes_->run({&work, 1}, volume_ ? sums_.get() : nullptr);
  }

  void load(const Plan& plan) override { passes_->load(plan); }

  void rebuild(const Plan& plan) override {
    HostMemory feeds = allocate_host(plan.feed_bytes * feed_rooms());
    passes_ = std::make_unique<CpuPasses>(plan, threads_, options().launch_views);
    feeds_ = std::move(feeds);
    feed_bytes_ = plan.feed_bytes;
  }

 private:
  CpuThreads& threads_;
  SweepInfo input_;
  SweepInfo output_;
  SlotLayout layout_;
  std::unique_ptr<CpuPasses> passes_;
  std::optional<VolumePlan> volume_;
  std::shared_ptr<std::byte>
      sums_;  ///< The volume's sums, and after them any result of another type.
  ViewReadings no_counts_;
  std::size_t feed_bytes_;
  HostMemory feeds_;
  std::shared_ptr<SlotMemory> memory_;
  OutputMemory outputs_;
  bool touched_ = false;  ///< Slots are faulted in only once, as later they may hold results.
  std::span<const ViewReadings> counts_;  ///< The last launch's counts, until they are collected.
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor(const Plan& plan, const ExecutorOptions& options,
                                            CpuThreads& threads) {
  return std::make_unique<CpuExecutor>(plan, options, threads);
}

Footprint cpu_memory_need(const Plan& plan, const ExecutorOptions& options, int threads) {
  return {(SlotLayout(plan, options).bytes() * options.slots) +
              (plan.feed_bytes * options.feed_rooms()) +
              (plan.volume ? plan.volume->sum_bytes() + plan.volume->extra_bytes() : 0) +
              CpuPasses::bytes_for(plan, threads, options.launch_views),
          0};
}

}  // namespace tomoprep
