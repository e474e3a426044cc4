#pragma once

#include <tbb/task_arena.h>

#include <mutex>

namespace tomoprep {

/// The threads that a back end's executors share. A view takes them all, so callers take turns.
class CpuThreads {
 public:
  explicit CpuThreads(int count) : arena_(count) {}

  [[nodiscard]] int count() const { return arena_.max_concurrency(); }

  /// Runs `work`, whose parallel loops get these threads, each with an index under count(). That
  /// needs the turns: an arena of one thread would let a second caller in, with the index 1.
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
