#pragma once

// Measures this process's use of memory.

#include <cstddef>

namespace tomoprep::test {

/// How often any thread has called operator new.
std::size_t allocations();
/// The process's resident memory.
std::size_t resident_bytes();

}  // namespace tomoprep::test
