#include "base/parallel.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace tomoprep {

void in_blocks(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body) {
  constexpr std::size_t kBlock = 1 << 17;
  tbb::parallel_for(std::size_t{0}, count, kBlock,
                    [&](std::size_t begin) { body(begin, std::min(count, begin + kBlock)); });
}

void parallel_for_blocking(std::size_t count, int threads,
                           const std::function<void(std::size_t)>& work) {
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

int usable_threads(int wanted) {
  const int available = tbb::info::default_concurrency();
  return wanted > 0 ? std::min(wanted, available) : available;
}

void with_threads(int threads, const std::function<void()>& work) {
  tbb::task_arena(threads).execute(work);
}

}  // namespace tomoprep
