#include "io/disk/output_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <set>
#include <thread>
#include <vector>

#include "io/disk/pending_file.hpp"

namespace tomoprep {

OutputLock::OutputLock(const Path& output, const std::function<bool()>& keeps_waiting)
    : path_(concat(hidden_stem(output).string(), ".lock", kPartial)) {
  while (!try_once(output) && keeps_waiting())
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

bool OutputLock::try_once(const Path& output) {
  int descriptor = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  // Another user's lock file may be read-only.
  if (descriptor < 0 && errno == EACCES)
    descriptor = open(path_.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) throw system_error(output, "write in its folder");
  const bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The last holder may have unlinked the lock file since it was opened here.
  struct stat opened{};
  struct stat named{};
  if (is_taken || fstat(descriptor, &opened) != 0 || stat(path_.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino) {
    close(descriptor);
    return false;
  }
  descriptor_ = descriptor;
  return true;
}

OutputLock::~OutputLock() {
  if (!is_held()) return;
  unlink(path_.c_str());
  close(descriptor_);
}

void remove_partials(const std::map<Path, Path>& outputs_by_file) {
  std::map<Path, Path> outputs_by_stem;
  std::set<Path> folders;
  for (const auto& [file, output] : outputs_by_file) {
    outputs_by_stem[hidden_stem(file)] = output;
    folders.insert(file.parent_path());
  }
  std::error_code ignored;  // A partial file that cannot be removed is only untidy.
  std::map<Path, std::vector<Path>> partials;
  for (const Path& folder : folders) {
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
      const Path& path = entry.path();
      const auto owner = outputs_by_stem.find(folder / path.stem().stem());
      if (path.extension() == kPartial && owner != outputs_by_stem.end())
        partials[owner->second].push_back(path);
    }
  }
  for (const auto& [output, paths] : partials) {
    const OutputLock lock(output, [] { return false; });
    for (const Path& path : paths) {
      if (lock.is_held() && path.stem().extension() != ".lock")
        std::filesystem::remove_all(path, ignored);
    }
  }
}

}  // namespace tomoprep
