#include "pipeline/backend/slot_memory.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace tomoprep {

void SlotMemory::touch(int threads, const std::stop_token& stop) const {
  constexpr std::size_t kPage = SlotLayout::kPage;
  // Page faults, unlike madvise's populate, do not block a driver that is mapping memory meanwhile.
  const std::size_t share = round_up(divide_up<std::size_t>(size_, threads), kPage);
  parallel_for_blocking(threads, threads, [&](std::size_t part) {
    const std::size_t end = std::min((part + 1) * share, size_);
    for (std::size_t at = part * share; at < end && !stop.stop_requested(); at += kPage)
      data()[at] = {};
  });
}

}  // namespace tomoprep
