#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace tomoprep {

/// A pool of reusable objects, each used by one thread at a time. An object that has thrown is
/// simply not given back.
template <class T>
class Pool {
 public:
  /// Takes an idle object, or else makes a new one from `arguments`.
  template <class... Arguments>
  std::unique_ptr<T> take(const Arguments&... arguments) {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      std::unique_ptr<T> taken = std::move(idle_.back());
      idle_.pop_back();
      return taken;
    }
    return std::make_unique<T>(arguments...);
  }

  void give_back(std::unique_ptr<T> object) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(object));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace tomoprep
