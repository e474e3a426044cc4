#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace tomoprep {

/// One process's share of a batch.
struct Shard {
  int index = 0;
  int count = 1;
  std::optional<int> local_rank{};  ///< Among the processes on its node, where a launcher says.

  /// Whether it has the study at this place in the list. Neighbours tend to be alike in size, so
  /// dealing them round evens out the work.
  [[nodiscard]] bool has(std::size_t study) const {
    return study % static_cast<std::size_t>(count) == static_cast<std::size_t>(index);
  }
};

/// From a value of --shard: I/N, or `auto` for what Slurm or mpirun has put in the environment. All
/// of the batch for empty text. Throws UsageError.
Shard parse_shard(const std::string& text);

}  // namespace tomoprep
