#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "io/disk/file.hpp"

namespace tomoprep {

/// An atomic output: it appears whole or not at all. It is written under a hidden name in the same
/// folder. Unless commit() is reached, that is removed, as are the folders created for it. The
/// output keeps the permissions and the group of what it replaces.
class PendingFile {
 public:
  /// A path that ends in a slash is a folder. Throws UsageError if something is there already and
  /// `overwrite` is off, and DataError if nothing can be written there.
  PendingFile(const Path& path, bool overwrite);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  /// The output's final path, without a folder's trailing slash.
  [[nodiscard]] const Path& path() const { return path_; }
  /// The hidden path to write to. It starts as an empty file or folder.
  [[nodiscard]] const Path& temporary() const { return temporary_; }

  /// Throws UsageError if the output would replace one of `inputs`, or the folder that holds one.
  void refuse_to_replace(std::span<const Path> inputs) const;

  /// Runs `body`, which writes the contents, and flushes them. Errors name the final path, not the
  /// hidden one.
  void write(const std::function<void()>& body);
  /// If `error` is about the hidden path, throws it again with the final path. Otherwise returns.
  void adopt(const DataError& error) const;
  /// Waits until the contents are on the disk. With several outputs, flush all before committing
  /// any.
  void flush();
  /// Moves aside whatever the output will replace. That is restored unless commit() is reached.
  void make_way();
  void commit();
  /// An alternative to commit() that leaves nothing under the output's name.
  void commit_removal();

 private:
  void check_free() const;
  void create_temporary();
  void remove_made_folders() const;

  bool is_folder_;
  bool overwrite_;
  bool flushed_ = false;
  bool committed_ = false;
  Path path_;
  Path temporary_;
  Path earlier_;  ///< Where the replaced file was moved aside. Empty if it was not.
  std::optional<std::filesystem::perms> permissions_;  ///< The replaced file's permissions.
  std::vector<Path> made_folders_;  ///< The folders created for the output, innermost first.
};

inline constexpr std::string_view kPartial = ".partial";

/// The prefix of an output's hidden names, unique to that output. One more extension and kPartial
/// follow it.
Path hidden_stem(const Path& path);

}  // namespace tomoprep
