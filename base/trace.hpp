#pragma once

// Ranges and names for Nsight, in the NVTX domain "tomoprep". They cost a test of one pointer
// unless a profiler is attached, and nothing in a build without CUDA.

#include <cstdint>
#include <optional>
#include <string>

namespace tomoprep::trace {

/// A range that covers a scope on the calling thread. `number` identifies the frame or view.
class Range {
 public:
  explicit Range(const char* name, std::optional<std::uint64_t> number = {});
  ~Range();
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

/// Consecutive ranges: entering another name ends the current range and starts a new one, while the
/// same name continues it. The names must outlive the sequence.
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

/// Starts a range that may overlap others and end on another thread. Returns the handle for end().
std::uint64_t begin(const char* name, std::uint64_t number);
void end(std::uint64_t range);

/// Names the calling thread, which must be one that tomoprep started. The system keeps only 15
/// characters.
void name_thread(const char* name);

}  // namespace tomoprep::trace
