#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace tomoprep {

/// Values that are made once and then shared between threads.
template <class T>
class Memo {
 public:
  /// Calls `make` unless the key has a value. Others who ask for that key meanwhile wait. If it
  /// throws, the next to ask tries again.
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
