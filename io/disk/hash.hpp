#pragma once

// Content hashes and file stamps, which tell whether a file has changed.

#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "io/disk/file.hpp"

struct XXH3_state_s;

namespace tomoprep {

/// An incremental XXH3 128-bit hash.
class Hasher {
 public:
  Hasher();

  void add(std::span<const std::byte> bytes);
  /// The hash in hexadecimal, as `xxh128sum` prints it.
  [[nodiscard]] std::string digest() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

/// The digest of a file's bytes. Throws Interrupted once a stop is requested.
std::string hash_file(const Path& path, const std::stop_token& stop = {});

/// A file's stamp: its size, mtime and ctime. Empty if the file does not exist. While the stamp
/// stays the same, so do the contents.
std::string stamp_of(const Path& path);

/// Whether two stamps differ in size or mtime. The ctime is ignored, as a change of owner,
/// permissions or links alters it too.
bool was_written(const std::string& before, const std::string& after);

}  // namespace tomoprep
