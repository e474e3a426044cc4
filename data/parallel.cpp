#include "data/parallel.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace tomoprep {

void in_blocks(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body) {
  constexpr std::size_t kBlock = 1 << 17;
  tbb::parallel_for(std::size_t{0}, count, kBlock,
                    [&](std::size_t begin) { body(begin, std::min(count, begin + kBlock)); });
}

int usable_threads(int wanted) {
  const int available = tbb::info::default_concurrency();
  return wanted > 0 ? std::min(wanted, available) : available;
}

void with_threads(int threads, const std::function<void()>& work) {
  tbb::task_arena(threads).execute(work);
}

}  // namespace tomoprep
