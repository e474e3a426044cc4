#pragma once

#include <cstddef>
#include <functional>

namespace tomoprep {

/// Calls `body(begin, end)` on blocks that together cover 0 up to `count`, on the threads that the
/// caller may use. It is for one pass over a frame's pixels, in code that nvcc also sees.
void in_blocks(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body);

/// Calls `work(0)` to `work(count - 1)` on up to `threads` threads, the caller's among them. The
/// work may block on files or on other threads, which oneTBB's tasks must not. The first exception
/// ends the loop and is rethrown here.
void parallel_for_blocking(std::size_t count, int threads,
                           const std::function<void(std::size_t)>& work);

/// As many as are wanted, or all for 0, but no more than the process may use.
int usable_threads(int wanted);

/// Runs `work`, and holds the parallel loops in it to that many threads.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace tomoprep
