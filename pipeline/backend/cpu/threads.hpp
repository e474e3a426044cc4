#pragma once

#include <tbb/task_arena.h>

#include <mutex>

namespace tomoprep {

/// The threads that a back end's executors share. A view uses them all, so callers are serialised.
class CpuThreads {
 public:
  explicit CpuThreads(int count) : arena_(count) {}

  [[nodiscard]] int count() const { return arena_.max_concurrency(); }

  /// Runs `work`, whose parallel loops get these threads, each with an index under count(). The
  /// lock guarantees that bound: an arena of one thread would admit a second caller, with index 1.
  template <class Function>
  void run(const Function& work) {
    const std::scoped_lock lock(turn_);
    arena_.execute(work);
  }

 private:
  tbb::task_arena arena_;
  std::mutex turn_;
};

}  // namespace tomoprep
