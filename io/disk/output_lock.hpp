#pragma once

#include <functional>
#include <map>

#include "io/disk/file.hpp"

namespace tomoprep {

/// Keeps other processes and threads from working on one output. The system frees it when its
/// process dies. On a file system that has no locks, it holds nobody back.
class OutputLock {
 public:
  /// While another has it, this calls `keeps_waiting` until that gives false. The output's folder
  /// must exist.
  OutputLock(const Path& output, const std::function<bool()>& keeps_waiting);
  ~OutputLock();
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;

  [[nodiscard]] bool is_held() const { return descriptor_ >= 0; }

 private:
  bool try_once(const Path& output);

  Path path_;
  int descriptor_ = -1;
};

/// Removes what killed processes have left of their work on these files, each of which is given
/// with the output whose lock guards it. What a living process has in hand stays.
void remove_partials(const std::map<Path, Path>& outputs_by_file);

}  // namespace tomoprep
