#pragma once

#include <cstddef>
#include <memory>

namespace tomoprep {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(std::byte* memory) const;
};

using HostMemory = std::unique_ptr<std::byte, Unmap>;

/// Zeroed, and aligned to a page. Huge pages, where the system has them, save most of the page
/// faults and of the TLB misses of a walk down a column.
HostMemory allocate_host(std::size_t bytes);

}  // namespace tomoprep
