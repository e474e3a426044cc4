#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace tomoprep {

/// A frame cache for files in which one frame costs as much to read as a group of neighbours. It
/// keeps two groups, since threads that read in step straddle the end of one.
class FrameGroups {
 public:
  static constexpr std::size_t kGroupBytes = 128 << 20;

  /// Fills `bytes` with one of `frames` frames, which are stored `together` at a time.
  /// `fill(first, group)` reads frames from `first` on until `group` is full. It runs under a lock.
  template <class Fill>
  void read(std::size_t frame, std::size_t frames, std::size_t together, std::span<std::byte> bytes,
            Fill fill) {
    const std::size_t count = std::min(together, kGroupBytes / bytes.size());
    const std::scoped_lock lock(mutex_);
    if (count <= 1) return fill(frame, bytes);
    const std::size_t first = frame / count * count;
    Group& group = groups_.at(frame / count % 2);
    if (group.first != first) {
      group.first.reset();
      group.bytes.resize(std::min(count, frames - first) * bytes.size());
      fill(first, std::span(group.bytes));
      group.first = first;
    }
    std::copy_n(&group.bytes[(frame - first) * bytes.size()], bytes.size(), bytes.data());
  }

 private:
  struct Group {
    std::optional<std::size_t> first;
    std::vector<std::byte> bytes;
  };

  std::mutex mutex_;
  std::array<Group, 2> groups_;
};

}  // namespace tomoprep
