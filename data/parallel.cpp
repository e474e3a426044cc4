#include "data/parallel.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace tomoprep {

void in_blocks(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body) {
  constexpr std::size_t kBlock = 1 << 17;
  tbb::parallel_for(std::size_t{0}, count, kBlock,
                    [&](std::size_t begin) { body(begin, std::min(count, begin + kBlock)); });
}

}  // namespace tomoprep
