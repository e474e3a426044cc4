#include "pipeline/slot_memory.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace tomoprep {

void SlotMemory::touch(int threads, const std::stop_token& stop) const {
  constexpr std::size_t kPage = SlotLayout::kPage;
  // Faults, unlike advice to populate, do not hold up a driver that is mapping memory meanwhile.
  const std::size_t share = round_up(divide_up<std::size_t>(size_, threads), kPage);
  std::vector<std::jthread> team;
  for (std::size_t first = 0; first < size_; first += share) {
    team.emplace_back([this, &stop, first, end = std::min(first + share, size_)] {
      for (std::size_t at = first; at < end && !stop.stop_requested(); at += kPage) data()[at] = {};
    });
  }
}

}  // namespace tomoprep
