#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

namespace tomoprep {

/// Calls `work(0)` to `work(count - 1)` on up to that many threads, the caller's among them. Unlike
/// oneTBB's threads, these may wait for files. A failure ends the work, and is thrown from here.
template <class Work>
void share_out(std::size_t count, int threads, const Work& work) {
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min<std::size_t>(threads, count); ++i)
    others.push_back(std::async(std::launch::async, serve));
  serve();
  for (std::future<void>& other : others) other.get();
}

}  // namespace tomoprep
