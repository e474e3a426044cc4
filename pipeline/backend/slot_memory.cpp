#include "pipeline/backend/slot_memory.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace tomoprep {

OutputMemory::OutputMemory(std::size_t bytes_each, int slots, const Allocate& allocate)
    : bytes_each_(bytes_each) {
  if (bytes_each == 0) return;
  // A GPU hands memory out in pages of 2 MiB, so smaller blocks would waste much of it.
  constexpr std::size_t kLeastBlock = 16 << 20;
  in_block_ = static_cast<int>(divide_up(kLeastBlock, bytes_each));
  for (int first = 0; first < slots; first += in_block_)
    blocks_.push_back(allocate(bytes_each * std::min(in_block_, slots - first)));
}

OutputMemory::OutputMemory(std::size_t bytes_each, int slots, std::byte* lent)
    : bytes_each_(bytes_each), in_block_(slots), blocks_{{std::shared_ptr<void>(), lent}} {}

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
