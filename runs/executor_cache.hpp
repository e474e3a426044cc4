#pragma once

#include <list>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "pipeline/stream/sweep_loop.hpp"
#include "runs/device.hpp"
#include "runs/study.hpp"

namespace tomoprep {

/// A plan, with what making it added to its study.
struct Planned {
  std::string plan_key;  ///< Study::plan_key().
  Plan plan;
  std::vector<InputFile> files{};
  std::vector<std::string> warnings{};
};

/// The executors of the last few kinds of study, for one study at a time. They share their slots'
/// host memory, and the least recently used give way to keep within a bound.
class ExecutorCache {
 public:
  static constexpr std::size_t kMostExecutors = 6;
  static constexpr std::size_t kMostBytes = std::size_t{3} << 30;

  /// `device` must outlive this.
  explicit ExecutorCache(Device& device) : device_(device) {}
  ~ExecutorCache() { clear(); }
  ExecutorCache(const ExecutorCache&) = delete;
  ExecutorCache& operator=(const ExecutorCache&) = delete;

  [[nodiscard]] Device& device() const { return device_; }

  /// Gets the slots' memory ready for a first study like this, while the back end opens.
  void expect(const SweepInfo& input, DType output_type);

  /// Makes the executor that has this recipe the current one, and gives its plan, without the
  /// constants and for this `input`. Null if there is none.
  const Planned* recall(const std::string& plan_key, const SweepInfo& input);
  /// Makes an executor for this plan the current one: one that can run it, or else a new one.
  void provide(Planned planned, bool graph);
  [[nodiscard]] Executor& current() const { return *kept_.front().executor; }
  [[nodiscard]] const Plan& current_plan() const { return kept_.front().planned.plan; }

  /// stream_sweep() with the current one. A GPU that finishes no frame for `watchdog` seconds is
  /// given up.
  void sweep(const ReadView& read, const WriteView& write, const Warn& warn, double watchdog);

  void clear();

  /// How many executors it has built so far, and how many it holds.
  [[nodiscard]] int builds() const { return builds_; }
  [[nodiscard]] std::size_t size() const { return kept_.size(); }

 private:
  struct Kept {
    Planned planned;
    std::string constants;  ///< A hash of those that the executor has loaded.
    std::size_t bytes = 0;
    int slots_asked = 0;  ///< It has fewer where memory was short.
    std::unique_ptr<Executor> executor;
  };

  std::unique_ptr<Executor> build(ComputeBackend& backend, const Plan& plan,
                                  ExecutorOptions options);
  void make_room(std::size_t bytes);

  Device& device_;
  std::shared_ptr<SlotMemory> memory_;
  std::jthread touching_;
  std::list<Kept> kept_;  ///< The current one first.
  int builds_ = 0;
};

}  // namespace tomoprep
