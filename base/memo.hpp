#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace tomoprep {

/// A thread-safe cache whose values are each made once and then shared.
template <class T>
class Memo {
 public:
  /// Returns the key's value, calling `make` if there is none yet. Other threads that ask for the
  /// same key meanwhile wait. If `make` throws, the next caller tries again.
  template <class Make>
  std::shared_ptr<const T> get(const std::string& key, Make make) {
    std::unique_lock all(mutex_);
    Entry& entry = entries_[key];
    all.unlock();
    const std::scoped_lock one(entry.mutex);
    if (!entry.value) entry.value = std::make_shared<const T>(make());
    return entry.value;
  }

 private:
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const T> value;
  };

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace tomoprep
