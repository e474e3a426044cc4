#include "pipeline/backend/cpu/threads.hpp"

#include <tbb/parallel_for.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <thread>
#include <vector>

#include "tests/support/catch.hpp"

namespace tomoprep::test {

TEST_CASE("callers at once get no thread index past the count", "[threads]") {
  constexpr int kCallers = 3;
  constexpr int kTasks = 20;
  CpuThreads threads(GENERATE(1, 2));
  const int count = threads.count();
  std::atomic<int> within = 0;
  std::latch ready(kCallers);
  const auto task = [&](int /*number*/) {
    if (tbb::this_task_arena::current_thread_index() < count) ++within;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  std::vector<std::jthread> callers(kCallers);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      ready.arrive_and_wait();
      threads.run([&] { tbb::parallel_for(0, kTasks, task); });
    });
  }
  callers.clear();
  CHECK(within == kCallers * kTasks);
}

}  // namespace tomoprep::test
