#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <vector>

namespace tomoprep {

/// A queue between threads that never allocates. Its users hold no more than `capacity` items
/// between them, so a push never waits.
template <class T>
class Channel {
 public:
  explicit Channel(std::size_t capacity) : items_(capacity) {}

  void push(T item) {
    const std::scoped_lock lock(mutex_);
    items_[pushed_++ % items_.size()] = item;
    changed_.notify_one();
  }

  /// Waits for the oldest item. None once the channel is closed and empty.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || popped_ < pushed_; });
    if (popped_ == pushed_) return std::nullopt;
    return items_[popped_++ % items_.size()];
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<T> items_;
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
  bool closed_ = false;
};

}  // namespace tomoprep
