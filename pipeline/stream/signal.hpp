#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "pipeline/stream/messages.hpp"

namespace tomoprep {

/// A condition variable that can be told when a change is imminent. One waiter then spin-waits,
/// since waking a sleeping core can take a third of a frame's whole latency.
class Signal {
 public:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;

  /// The longest spin-wait. It exceeds the time to copy a frame, or to upload and download it.
  static constexpr std::chrono::milliseconds kSpin{5};

  void notify() {
    ++changes_;
    changed_.notify_all();
  }

  /// Announces a change, so that one waiter spins for up to kSpin. The caller must hold the lock.
  void expect() {
    spin_until_ = Clock::now() + kSpin;
    if (!has_spinner_) changed_.notify_one();
  }

  /// Waits until `ready()` holds. False if the time runs out first.
  template <class Ready>
  bool wait(Lock& lock, Timeout timeout, const Ready& ready) {
    const Clock::time_point end = timeout ? Clock::now() + *timeout : Clock::time_point::max();
    while (!ready()) {
      const Clock::time_point now = Clock::now();
      if (now >= end) return false;
      if (now < spin_until_ && !has_spinner_) {
        spin(lock, std::min(end, spin_until_));
      } else if (timeout) {
        changed_.wait_until(lock, end);
      } else {
        changed_.wait(lock);
      }
    }
    return true;
  }

 private:
  void spin(Lock& lock, Clock::time_point end) {
    const unsigned seen = changes_;
    has_spinner_ = true;
    lock.unlock();
    while (changes_ == seen && Clock::now() < end) std::this_thread::yield();
    lock.lock();
    has_spinner_ = false;
    if (changes_ != seen) spin_until_ = {};
  }

  std::condition_variable changed_;
  std::atomic<unsigned> changes_ = 0;
  Clock::time_point spin_until_;
  bool has_spinner_ = false;
};

}  // namespace tomoprep
