#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>

#include "data/formats/file.hpp"

namespace tomoprep {

/// A file of known size, whose parts several threads write at once.
///
/// Writes to one file take turns on its lock, which holds a RAM disk to the speed of one core.
/// There, a large part is copied through a mapping that lasts for the call alone. On a real disk
/// each part starts on its way at once, so that little is left for the final flush.
class BulkFile {
 public:
  /// Creates it if need be, keeps what it holds, and makes it at least `size` bytes long.
  BulkFile(const Path& path, std::uint64_t size);
  ~BulkFile();
  BulkFile(const BulkFile&) = delete;
  BulkFile& operator=(const BulkFile&) = delete;

  /// From any thread. A full disk is a DataError, like any other failure.
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

  /// On a RAM disk, a part of the file itself to be written in place, for as long as it is held.
  /// Null elsewhere, and where write() would do better or would fail.
  [[nodiscard]] std::shared_ptr<std::byte> map(std::uint64_t offset, std::size_t bytes) const;

  /// On a RAM disk, spends the time until `stop` on taking the file's memory, which is most of the
  /// cost of writing it. The contents stay as they are.
  void prepare(int threads, const std::stop_token& stop) const;

 private:
  [[nodiscard]] bool copy_mapped(std::uint64_t offset, std::span<const std::byte> bytes) const;

  File file_;
  int descriptor_;  ///< A mapping needs one that can read too.
  std::uint64_t size_;
  bool is_in_memory_ = false;
};

}  // namespace tomoprep
