#include "pipeline/ring.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace tomoprep {
namespace {

/// Lets views through a step one by one, in order.
class Turns {
 public:
  explicit Turns(int slots) : waiting_(slots) {}

  /// Runs `step` once all earlier views have had theirs. False, without it, after close().
  template <class Step>
  bool take(int view, Step step) {
    std::unique_lock lock(mutex_);
    waiting_[view % waiting_.size()].wait(lock, [&] { return closed_ || next_ == view; });
    if (closed_) return false;
    lock.unlock();
    step();
    lock.lock();
    waiting_[++next_ % waiting_.size()].notify_one();
    return true;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    for (std::condition_variable& one : waiting_) one.notify_one();
  }

 private:
  std::mutex mutex_;
  std::vector<std::condition_variable> waiting_;  ///< One for each slot.
  int next_ = 0;
  bool closed_ = false;
};

}  // namespace

void stream_sweep(Executor& executor, int views, const ReadView& read, const WriteView& write,
                  Calls calls) {
  const int slots = executor.slots();
  Turns reads(slots);
  Turns starts(slots);
  Turns writes(slots);
  std::mutex mutex;
  std::exception_ptr failure;
  const auto fail = [&] {
    const std::scoped_lock lock(mutex);
    if (!failure) failure = std::current_exception();
    for (Turns* turns : {&reads, &starts, &writes}) turns->close();
  };
  const auto call = [&](Turns& turns, int view, auto step) {
    if (calls == Calls::in_order) return turns.take(view, step);
    step();
    return true;
  };
  const auto serve = [&](int slot) {
    try {
      for (int view = slot; view < views; view += slots) {
        if (!call(reads, view, [&] { read(view, executor.input(slot)); })) return;
        if (!starts.take(view, [&] { executor.start(slot, view); })) return;
        const Counts counts = executor.finish(slot);
        if (!call(writes, view, [&] { write(view, executor.output(slot), counts); })) return;
      }
    } catch (...) {
      fail();
    }
  };

  std::vector<std::jthread> others;
  try {
    for (int slot = 1; slot < std::min(slots, views); ++slot) others.emplace_back(serve, slot);
    serve(0);
  } catch (...) {
    fail();
  }
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tomoprep
