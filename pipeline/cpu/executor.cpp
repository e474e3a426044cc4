#include "pipeline/cpu/executor.hpp"

#include <exception>
#include <optional>
#include <thread>

#include "pipeline/channel.hpp"
#include "pipeline/cpu/host_memory.hpp"
#include "pipeline/cpu/passes.hpp"

namespace tomoprep {
namespace {

/// Slots are worked on by a thread of their own, so that reading and writing overlap with it.
class CpuExecutor final : public Executor {
 public:
  CpuExecutor(Plan plan, const ExecutorOptions& options, tbb::task_arena& arena)
      : plan_(std::move(plan)),
        passes_(plan_, arena),
        slots_(options.slots),
        started_(options.slots) {
    plan_.constants.clear();
    for (Slot& slot : slots_) {
      slot.input = allocate_host(plan_.input_bytes());
      slot.output = allocate_host(plan_.output_bytes());
    }
    resident_counts_.reserve(options.launch_views);
    worker_ = std::jthread([this] { work(); });
  }

  CpuExecutor(const CpuExecutor&) = delete;
  CpuExecutor& operator=(const CpuExecutor&) = delete;
  ~CpuExecutor() override { started_.close(); }

  [[nodiscard]] int slots() const override { return static_cast<int>(slots_.size()); }

  std::span<std::byte> input(int slot) override {
    return {slots_[slot].input.get(), plan_.input_bytes()};
  }

  std::span<const float> output(int slot) override {
    return {reinterpret_cast<const float*>(slots_[slot].output.get()), plan_.output.size.pixels()};
  }

  void start(int slot, int index) override {
    slots_[slot].view = plan_.view(index, slots_[slot].input.get(), slots_[slot].output.get());
    started_.push(slot);
  }

  Counts finish(int slot) override {
    slots_[slot].done.pop();
    if (slots_[slot].failure) std::rethrow_exception(slots_[slot].failure);
    return slots_[slot].counts;
  }

  void start_resident(std::span<const View> views) override {
    resident_counts_.clear();
    for (const View& view : views) resident_counts_.push_back(passes_.run(view));
  }

  std::span<const Counts> finish_resident() override { return resident_counts_; }

 private:
  struct Slot {
    HostMemory input;
    HostMemory output;
    View view;
    Counts counts;
    std::exception_ptr failure;
    Channel<int> done{1};
  };

  void work() {
    while (const std::optional<int> next = started_.pop()) {
      Slot& slot = slots_[*next];
      try {
        slot.counts = passes_.run(slot.view);
      } catch (...) {
        slot.failure = std::current_exception();
      }
      slot.done.push(*next);
    }
  }

  Plan plan_;
  CpuPasses passes_;
  std::vector<Slot> slots_;
  std::vector<Counts> resident_counts_;
  Channel<int> started_;
  std::jthread worker_;  // Last, so that it ends before what it uses.
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor(Plan plan, const ExecutorOptions& options,
                                            tbb::task_arena& arena) {
  return std::make_unique<CpuExecutor>(std::move(plan), options, arena);
}

}  // namespace tomoprep
