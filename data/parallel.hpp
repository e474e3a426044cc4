#pragma once

#include <cstddef>
#include <functional>

namespace tomoprep {

/// Calls `body(begin, end)` on blocks that together cover 0 up to `count`, on the threads that the
/// caller may use. It is for one pass over a frame's pixels, in code that nvcc also sees.
void in_blocks(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body);

}  // namespace tomoprep
