#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>

#include "pipeline/cpu/host_memory.hpp"
#include "pipeline/plan.hpp"

namespace tomoprep {

/// Where the parts of one slot lie in host memory.
struct SlotLayout {
  explicit SlotLayout(const Plan& plan);

  // The input is at 0.
  std::size_t feeds = 0;
  std::size_t output = 0;  ///< The view's counts follow it, so that one copy brings both.
  std::size_t counts = 0;
  std::size_t bytes = 0;
};

/// Host memory for an executor's slots. It needs no back end, so it can be made ready while one
/// starts, and executors that never work at the same time can share it.
class SlotMemory {
 public:
  explicit SlotMemory(std::size_t bytes) : memory_(allocate_host(bytes)), size_(bytes) {}

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Takes its pages now, or as many as it can until `stop`. Only before its first use.
  void touch(int threads, const std::stop_token& stop) const;

  /// Held for a back end that has pinned it, and released before the memory is.
  std::shared_ptr<void>& pinning() { return pinning_; }

 private:
  HostMemory memory_;
  std::size_t size_;
  std::shared_ptr<void> pinning_;
};

}  // namespace tomoprep
