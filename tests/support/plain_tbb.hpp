#pragma once

// The parts of oneTBB that tomoprep uses, on plain threads, for the build with ThreadSanitizer. The
// sanitizer cannot see how the real library orders its tasks, and would report a race in every
// loop.

#include <algorithm>
#include <future>
#include <utility>
#include <vector>

namespace tbb {

namespace info {
inline int default_concurrency() { return 2; }
}  // namespace info

namespace this_task_arena {
inline thread_local int threads = info::default_concurrency();
inline thread_local int index = 0;
inline int current_thread_index() { return index; }
}  // namespace this_task_arena

class task_arena {
 public:
  explicit task_arena(int threads) : threads_(threads) {}

  [[nodiscard]] int max_concurrency() const { return threads_; }

  template <class Work>
  void execute(const Work& work) const {
    const Entry entry(threads_, 0);
    work();
  }

  /// Sets this thread's arena size and thread index for the object's lifetime.
  class Entry {
   public:
    Entry(int threads, int index)
        : threads_(std::exchange(this_task_arena::threads, threads)),
          index_(std::exchange(this_task_arena::index, index)) {}
    ~Entry() {
      this_task_arena::threads = threads_;
      this_task_arena::index = index_;
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

   private:
    int threads_;
    int index_;
  };

 private:
  int threads_;
};

/// Deals the iterations to threads round-robin. A nested loop stays on its caller's thread.
template <class Index, class Body>
void parallel_for(Index first, Index last, Index step, const Body& body) {
  const Index steps = (last - first + step - 1) / step;
  const Index threads = std::min<Index>(this_task_arena::threads, steps);
  const auto share = [&](Index own) {
    const task_arena::Entry entry(1, threads > 1 ? static_cast<int>(own) : this_task_arena::index);
    for (Index i = own; i < steps; i += threads) body(first + (i * step));
  };
  std::vector<std::future<void>> others;
  for (Index own = 1; own < threads; ++own)
    others.push_back(std::async(std::launch::async, share, own));
  share(0);
  for (std::future<void>& other : others) other.get();
}

template <class Index, class Body>
void parallel_for(Index first, Index last, const Body& body) {
  parallel_for(first, last, Index{1}, body);
}

template <class First, class Second>
void parallel_invoke(const First& first, const Second& second) {
  parallel_for(0, 2, [&](int i) { i == 0 ? first() : second(); });
}

}  // namespace tbb
