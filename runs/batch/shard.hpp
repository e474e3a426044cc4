#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace tomoprep {

/// One process's share of a batch.
struct Shard {
  int index = 0;
  int count = 1;
  std::optional<int> local_rank{};  ///< The rank within the node, if a launcher gives one.

  /// Whether the study with this index belongs to the shard. Neighbouring studies tend to be
  /// similar in size, so round-robin assignment balances the work.
  [[nodiscard]] bool has(std::size_t study) const {
    return study % static_cast<std::size_t>(count) == static_cast<std::size_t>(index);
  }
};

/// Parses a value of --shard: I/N, or `auto` to read Slurm's or mpirun's environment variables.
/// Empty text gives the whole batch. Throws UsageError for anything else.
Shard parse_shard(const std::string& text);

}  // namespace tomoprep
