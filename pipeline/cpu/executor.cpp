#include "pipeline/cpu/executor.hpp"

#include <exception>
#include <optional>
#include <thread>
#include <utility>

#include "pipeline/channel.hpp"
#include "pipeline/cpu/passes.hpp"
#include "pipeline/slot_memory.hpp"

namespace tomoprep {
namespace {

/// Slots are worked on by a thread of their own, so that reading and writing overlap with it.
class CpuExecutor final : public Executor {
 public:
  CpuExecutor(Plan plan, const ExecutorOptions& options, CpuThreads& threads)
      : plan_(std::move(plan)),
        threads_(threads),
        passes_(plan_, threads.arena),
        memory_(options.memory),
        slots_(options.slots),
        started_(options.slots) {
    plan_.constants.clear();
    const SlotLayout layout(plan_);
    if (!memory_) memory_ = std::make_shared<SlotMemory>(layout.bytes * slots_.size());
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      slots_[i].input = memory_->data() + (i * layout.bytes);
      slots_[i].output = slots_[i].input + layout.output;
    }
    resident_counts_.reserve(options.launch_views);
    worker_ = std::jthread([this] { work(); });
  }

  CpuExecutor(const CpuExecutor&) = delete;
  CpuExecutor& operator=(const CpuExecutor&) = delete;
  ~CpuExecutor() override { started_.close(); }

  [[nodiscard]] int slots() const override { return static_cast<int>(slots_.size()); }

  std::span<std::byte> input(int slot) override {
    return {slots_[slot].input, plan_.input_bytes()};
  }

  std::span<const std::byte> output(int slot) override {
    return {slots_[slot].output, plan_.output_bytes()};
  }

  void adopt(const Plan& plan) override {
    plan_.input = plan.input;
    plan_.feeds = plan.feeds;
  }

  void start(int slot, int index) override {
    slots_[slot].view = plan_.view(index, slots_[slot].input, slots_[slot].output);
    started_.push(slot);
  }

  Counts finish(int slot) override {
    slots_[slot].done.pop();
    if (slots_[slot].failure) std::rethrow_exception(std::exchange(slots_[slot].failure, {}));
    return slots_[slot].counts;
  }

  void start_resident(std::span<const View> views) override {
    resident_counts_.clear();
    for (const View& view : views) resident_counts_.push_back(run(view));
  }

  std::span<const Counts> finish_resident() override { return resident_counts_; }

 private:
  struct Slot {
    std::byte* input = nullptr;
    std::byte* output = nullptr;
    View view;
    Counts counts;
    std::exception_ptr failure;
    Channel<int> done{1};
  };

  Counts run(const View& view) {
    const std::scoped_lock lock(threads_.busy);
    return passes_.run(view);
  }

  void work() {
    while (const std::optional<int> next = started_.pop()) {
      Slot& slot = slots_[*next];
      try {
        slot.counts = run(slot.view);
      } catch (...) {
        slot.failure = std::current_exception();
      }
      slot.done.push(*next);
    }
  }

  Plan plan_;
  CpuThreads& threads_;
  CpuPasses passes_;
  std::shared_ptr<SlotMemory> memory_;
  std::vector<Slot> slots_;
  std::vector<Counts> resident_counts_;
  Channel<int> started_;
  std::jthread worker_;  // Last, so that it ends before what it uses.
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor(Plan plan, const ExecutorOptions& options,
                                            CpuThreads& threads) {
  return std::make_unique<CpuExecutor>(std::move(plan), options, threads);
}

}  // namespace tomoprep
