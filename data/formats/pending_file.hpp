#pragma once

#include "data/formats/file.hpp"

namespace tomoprep {

/// An output that appears whole or not at all. It is written under a hidden name beside its own,
/// which is removed unless commit() is reached.
class PendingFile {
 public:
  /// A path that ends in a slash is a folder. Throws UsageError if something is there already and
  /// `overwrite` is off, and DataError if nothing can be written there.
  PendingFile(const Path& path, bool overwrite);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  /// Without a folder's slash.
  [[nodiscard]] const Path& path() const { return path_; }
  /// Where to write: an empty file or folder.
  [[nodiscard]] const Path& temporary() const { return temporary_; }

  /// Throws UsageError if it would replace one of these files, or the folder that one is in.
  void check_spares(std::span<const Path> inputs) const;

  /// Waits until the contents are on the disk. Of several files, flush all before committing any.
  void flush();
  void commit();

 private:
  void check_free() const;

  bool is_folder_;
  bool overwrite_;
  bool flushed_ = false;
  Path path_;
  Path temporary_;
};

}  // namespace tomoprep
