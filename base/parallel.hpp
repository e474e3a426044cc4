#pragma once

#include <cstddef>
#include <functional>

namespace tomoprep {

/// A parallel for: calls `body(begin, end)` on blocks that together cover [0, count), within the
/// caller's thread limit. It serves loops over a frame's pixels in code that nvcc also compiles.
void in_blocks(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body);

/// Calls `work(0)` to `work(count - 1)` on up to `threads` threads, the caller's among them. The
/// work may block on files or on other threads, which oneTBB's tasks must not. The first exception
/// ends the loop and is rethrown here.
void parallel_for_blocking(std::size_t count, int threads,
                           const std::function<void(std::size_t)>& work);

/// The number of threads to use: `wanted`, capped at what the process may use. 0 asks for all.
int usable_threads(int wanted);

/// Runs `work`, limiting its oneTBB loops to `threads` threads.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace tomoprep
