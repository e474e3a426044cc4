#pragma once

#include <functional>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "base/memo.hpp"
#include "io/disk/hash.hpp"

namespace tomoprep {

/// A file's contents, as they were when they were hashed. Both are empty for a pipe.
struct FileState {
  std::string stamp;
  std::string hash;
};

/// Throws Interrupted once a stop is requested.
FileState state_of(const Path& path, const std::stop_token& stop = {});

using FileStates = Memo<FileState>;

/// Hashes files on threads of its own, beside the work on them.
class Hashing {
 public:
  /// `known` must outlive this. Files that it has are not read again, and the others are added.
  Hashing(std::vector<Path> paths, FileStates& known, int threads);

  /// Waits for them all, and throws what stopped it, or what `poll` throws meanwhile.
  void wait(const std::function<void()>& poll);

 private:
  std::future<void> done_;
  std::jthread thread_;
};

}  // namespace tomoprep
