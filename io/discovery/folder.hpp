#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// Thrown when a folder that should hold one stack holds several.
class SeveralStacks : public UsageError {
 public:
  using UsageError::UsageError;
};

/// A folder's direct entries. Each list is sorted by name.
struct FolderContents {
  std::vector<Path> images;
  std::vector<Path> folders;
  std::vector<Path> unknown;  ///< Dead links, and files that are neither images nor notes.
};

/// The identity_of() of each path that exists.
std::set<std::string> identities_of(std::span<const Path> paths);

/// Lists a folder, skipping hidden entries, notes such as logs, and `excluded` files and folders.
FolderContents list_folder(const Path& folder, const ReadOptions& options,
                           std::span<const Path> excluded);

/// Selects the folder's images that make one stack for `purpose`, sorted by their numbers. The
/// others are left out with a warning. Throws SeveralStacks if more than one stack fits.
std::vector<Path> order_frames(const Path& folder, std::span<const Path> images, Purpose purpose,
                               const Warn& warn);

/// Whether `path` is a glob pattern: it does not exist, and its last component has a wildcard.
bool is_pattern(const Path& path);

/// The images that a pattern matches, in the order of their numbers.
std::vector<Path> files_matching(const Path& pattern, const ReadOptions& options);

/// Sorts one series as sort_series() does, and any other paths in natural order (p2 before p10).
void sort_naturally(std::vector<Path>& paths);

/// Joins names for a message: the first few, and how many more there are.
std::string join_first_few(std::vector<std::string> names);

}  // namespace tomoprep
