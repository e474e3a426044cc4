#pragma once

#include <functional>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "base/memo.hpp"
#include "io/disk/hash.hpp"

namespace tomoprep {

/// A file's stamp and content hash, taken together. Both are empty for a pipe.
struct FileState {
  std::string stamp;
  std::string hash;
};

/// Stamps and hashes a file. Throws Interrupted once a stop is requested.
FileState state_of(const Path& path, const std::stop_token& stop = {});

using FileStates = Memo<FileState>;

/// Hashes files on background threads, while they are being processed.
class Hashing {
 public:
  /// Starts hashing the files that are not yet in `known`, and adds them to it. `known` must
  /// outlive this object.
  Hashing(std::vector<Path> paths, FileStates& known, int threads);

  /// Waits until all files are hashed. Throws any error from hashing, or from `poll` while waiting.
  void wait(const std::function<void()>& poll);

 private:
  std::future<void> done_;
  std::jthread thread_;
};

}  // namespace tomoprep
