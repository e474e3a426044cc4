#pragma once

// Ways to tell whether contents have changed.

#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "io/disk/file.hpp"

struct XXH3_state_s;

namespace tomoprep {

/// The XXH3 128-bit hash of all that is added.
class Hasher {
 public:
  Hasher();

  void add(std::span<const std::byte> bytes);
  /// As `xxh128sum` prints it.
  [[nodiscard]] std::string digest() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

/// The digest of a file's bytes. Throws Interrupted once a stop is requested.
std::string hash_file(const Path& path, const std::stop_token& stop = {});

/// A file's size, and the times at which it and its entry last changed; empty if it is not there.
/// While these stay the same, so do its contents.
std::string stamp_of(const Path& path);

/// Whether two stamps differ in more than a change of owner, permissions or links would explain.
bool was_written(const std::string& before, const std::string& after);

}  // namespace tomoprep
