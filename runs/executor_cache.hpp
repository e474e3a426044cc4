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

/// A plan, with the input files and the warnings that planning added to its study.
struct Planned {
  std::string plan_key;  ///< The cache key, from Study::plan_key().
  Plan plan;
  std::vector<InputFile> files{};
  std::vector<std::string> warnings{};
  std::shared_ptr<const Thumbnails> thumbnails{};  ///< Null if the views need no looking at.
};

/// A cache of executors for the last few kinds of study, used by one study at a time. They share
/// their slots' host memory. The least recently used are evicted to stay within the limits below.
class ExecutorCache {
 public:
  static constexpr std::size_t kMostExecutors = 6;
  static constexpr std::size_t kMostBytes = std::size_t{3} << 30;

  /// `device` must outlive the cache.
  explicit ExecutorCache(Device& device) : device_(device) {}
  ~ExecutorCache() { clear(); }
  ExecutorCache(const ExecutorCache&) = delete;
  ExecutorCache& operator=(const ExecutorCache&) = delete;

  [[nodiscard]] Device& device() const { return device_; }

  /// Allocates and pre-faults the slots' memory for a first study of this shape, while the back end
  /// opens.
  void expect(const SweepInfo& input, DType output_type);

  /// Makes the executor with this plan key the current one, and returns its plan, without the
  /// constants and updated for `input`. Null if there is none.
  const Planned* recall(const std::string& plan_key, const SweepInfo& input);
  /// Makes an executor for this plan the current one: a cached one that can run it, or else a new
  /// one.
  void provide(Planned planned, bool graph);
  [[nodiscard]] Executor& current() const { return *kept_.front().executor; }
  [[nodiscard]] const Plan& current_plan() const { return kept_.front().planned.plan; }

  /// Runs stream_sweep() on the current executor. A GPU that finishes no frame for `watchdog`
  /// seconds is marked as hung.
  void sweep(const ReadView& read, const WriteView& write, const Warn& warn, double watchdog,
             const WriteSlice& write_slice, const Review& review);

  void clear();

  /// The number of executors built so far, and the number in the cache.
  [[nodiscard]] int builds() const { return builds_; }
  [[nodiscard]] std::size_t size() const { return kept_.size(); }

 private:
  struct Kept {
    Planned planned;
    std::string constants;  ///< A hash of the constants that the executor has loaded.
    std::size_t bytes = 0;
    int slots_asked = 0;  ///< The slots requested. The executor has fewer if memory was short.
    std::unique_ptr<Executor> executor;
  };

  std::unique_ptr<Executor> build(ComputeBackend& backend, const Plan& plan,
                                  ExecutorOptions options);
  void make_room(std::size_t bytes);

  Device& device_;
  std::shared_ptr<SlotMemory> memory_;
  std::jthread touching_;
  std::list<Kept> kept_;  ///< The cached executors, most recently used (current) first.
  int builds_ = 0;
};

}  // namespace tomoprep
