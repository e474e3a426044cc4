// Gives the executable's large allocations huge pages. Planning makes several maps of a frame's
// size, and with small pages it spends more time on page faults than on its arithmetic: a run on
// three full-size views takes two fifths longer without this. The library leaves the choice to the
// program that links it.

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

// The sanitizers have allocators of their own.
#if !defined(TOMOPREP_SANITIZED) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

void* operator new(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  void* memory = nullptr;
  if (bytes < 2 * kHugePage) {
    memory = std::malloc(std::max<std::size_t>(bytes, 1));
  } else if (posix_memalign(&memory, kHugePage, bytes) == 0) {
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

#endif
