#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "io/disk/file.hpp"

namespace tomoprep {

/// An output that appears whole or not at all. It is written under a hidden name beside its own,
/// which is removed unless commit() is reached, as are the folders that were made for it. It keeps
/// the permissions and the group of what it replaces.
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
  void refuse_to_replace(std::span<const Path> inputs) const;

  /// Runs `body`, which writes the contents, and flushes them. Its failures go by the output's own
  /// name, not the hidden one.
  void write(const std::function<void()>& body);
  /// Throws `error` with the output's own name, if it is about the hidden one.
  void adopt(const DataError& error) const;
  /// Waits until the contents are on the disk. Of several files, flush all before committing any.
  void flush();
  /// Moves what it will replace out of the way now. That comes back unless commit() is reached.
  void make_way();
  void commit();
  /// In place of commit(): nothing is to have its name.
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
  Path earlier_;  ///< Where what it replaces has gone, if anywhere.
  std::optional<std::filesystem::perms> permissions_;  ///< Of what it replaces.
  std::vector<Path> made_folders_;                     ///< The innermost first.
};

inline constexpr std::string_view kPartial = ".partial";

/// How the hidden names of one output start, and those of no other. One more extension and kPartial
/// follow.
Path hidden_stem(const Path& path);

}  // namespace tomoprep
