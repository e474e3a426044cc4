#pragma once

#include <functional>
#include <map>

#include "io/disk/file.hpp"

namespace tomoprep {

/// An advisory lock that keeps other processes and threads from working on one output. The system
/// releases it when its process dies. On a file system without locks, it excludes nobody.
class OutputLock {
 public:
  /// Takes the lock. While it is held elsewhere, retries until `keeps_waiting` returns false. The
  /// output's folder must exist.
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

/// Removes the partial files that killed processes have left for these files. Each file maps to the
/// output whose lock guards it, so a live process's partial files stay.
void remove_partials(const std::map<Path, Path>& outputs_by_file);

}  // namespace tomoprep
