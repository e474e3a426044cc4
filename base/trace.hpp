#pragma once

// Ranges and names for Nsight, in the NVTX domain "tomoprep". They cost a test of one pointer
// unless a profiler is attached, and nothing in a build without CUDA.

#include <cstdint>
#include <optional>
#include <string>

namespace tomoprep::trace {

/// Covers a scope on the calling thread. `number` tells a frame or a view from the others.
class Range {
 public:
  explicit Range(const char* name, std::optional<std::uint64_t> number = {});
  ~Range();
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

/// A range for each run of equal names, one after another. The names must outlive it.
class Sequence {
 public:
  void enter(const std::string& name) {
    if (name_ != nullptr && *name_ == name) return;
    range_.emplace(name.c_str());
    name_ = &name;
  }

 private:
  const std::string* name_ = nullptr;
  std::optional<Range> range_;
};

/// A range that may overlap others, and end on another thread.
std::uint64_t begin(const char* name, std::uint64_t number);
void end(std::uint64_t range);

/// Only for threads that tomoprep has started. The system keeps 15 characters.
void name_thread(const char* name);

}  // namespace tomoprep::trace
