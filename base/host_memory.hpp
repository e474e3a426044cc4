#pragma once

#include <cstddef>
#include <memory>

namespace tomoprep {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(std::byte* memory) const;
};

using HostMemory = std::unique_ptr<std::byte, Unmap>;

/// Allocates zeroed, page-aligned memory. It asks for huge pages, which save most of the page
/// faults, and most of the TLB misses when walking down a column.
HostMemory allocate_host(std::size_t bytes);

}  // namespace tomoprep
