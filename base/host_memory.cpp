#include "base/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.hpp"

namespace tomoprep {

void Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

HostMemory allocate_host(std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw OutOfMemory("out of memory: another ", byte_size(bytes), " could not be allocated");
  }
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), Unmap{bytes}};
}

}  // namespace tomoprep
