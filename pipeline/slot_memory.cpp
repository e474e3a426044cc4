#include "pipeline/slot_memory.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace tomoprep {
namespace {

constexpr std::size_t kPage = 4096;

}  // namespace

SlotLayout::SlotLayout(const Plan& plan) : feeds(round_up(plan.input_bytes(), kPage)) {
  std::size_t fed = 0;
  for (const Feed& feed : plan.feeds) fed += feed.bytes;
  output = feeds + round_up(fed, kPage);
  counts = output + round_up(plan.output_bytes(), alignof(Counts));
  bytes = round_up(counts + sizeof(Counts), kPage);
}

void SlotMemory::touch(int threads, const std::stop_token& stop) const {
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
