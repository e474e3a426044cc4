#include "runs/hashing.hpp"

#include "base/parallel.hpp"
#include "base/trace.hpp"

namespace tomoprep {

FileState state_of(const Path& path, const std::stop_token& stop) {
  // A pipe has been read already, and cannot be read again.
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return {};
  return {stamp_of(path), hash_file(path, stop)};
}

Hashing::Hashing(std::vector<Path> paths, FileStates& known, int threads) {
  std::packaged_task task([paths = std::move(paths), &known, threads](const std::stop_token& stop) {
    trace::name_thread("tomoprep hash");
    const trace::Range range("hash");
    parallel_for_blocking(paths.size(), threads, [&](std::size_t i) {
      known.get(paths[i], [&] { return state_of(paths[i], stop); });
    });
  });
  done_ = task.get_future();
  thread_ = std::jthread(std::move(task));
}

void Hashing::wait(const std::function<void()>& poll) {
  while (done_.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) poll();
  done_.get();
}

}  // namespace tomoprep
