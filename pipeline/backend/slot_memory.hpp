#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "base/host_memory.hpp"
#include "pipeline/backend/executor.hpp"

namespace tomoprep {

/// The bytes that a slot's frames take, rounded up to whole pages.
struct SlotLayout {
  static constexpr std::size_t kPage = 4096;

  SlotLayout(const Plan& plan, const ExecutorOptions& options)
      : result(round_up(plan.result_bytes(), kPage)),
        input(options.frames == Side::host ? round_up(plan.input.frame_bytes(), kPage) : 0),
        output(options.external_results ? 0 : result) {}

  [[nodiscard]] std::size_t bytes() const { return input + output; }

  std::size_t result;  ///< One result's bytes, whether or not the slot holds it.
  std::size_t input;
  std::size_t output;
};

/// The slots' outputs, in blocks that are freed one by one, so that a result that outlives its
/// executor keeps little more than its own memory.
class OutputMemory {
 public:
  using Allocate = std::function<std::shared_ptr<std::byte>(std::size_t bytes)>;

  OutputMemory() = default;
  OutputMemory(std::size_t bytes_each, int slots, const Allocate& allocate);
  /// Lays the outputs out in memory that has another owner.
  OutputMemory(std::size_t bytes_each, int slots, std::byte* lent);

  /// Null if the slots have no outputs.
  [[nodiscard]] std::byte* at(int slot) const {
    return bytes_each_ == 0 ? nullptr
                            : blocks_[slot / in_block_].get() + (slot % in_block_ * bytes_each_);
  }
  [[nodiscard]] std::shared_ptr<void> share(int slot) const {
    return bytes_each_ == 0 ? nullptr : blocks_[slot / in_block_];
  }

 private:
  std::size_t bytes_each_ = 0;
  int in_block_ = 1;
  std::vector<std::shared_ptr<std::byte>> blocks_;
};

/// Host memory for an executor's slots: all their inputs, and then any outputs. It needs no back
/// end, so it can be prepared while one starts. Executors that never run at the same time can share
/// it.
class SlotMemory {
 public:
  explicit SlotMemory(std::size_t bytes) : memory_(allocate_host(bytes)), size_(bytes) {}

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Faults the pages in, ending early on `stop`. This overwrites data, so call it only before the
  /// memory's first use.
  void touch(int threads, const std::stop_token& stop) const;

  /// The handle of a back end that has pinned the memory. It is released before the memory is.
  std::shared_ptr<void>& pinning() { return pinning_; }

 private:
  HostMemory memory_;
  std::size_t size_;
  std::shared_ptr<void> pinning_;
};

}  // namespace tomoprep
