#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// A folder was to be one stack, and is several.
class SeveralStacks : public UsageError {
 public:
  using UsageError::UsageError;
};

/// What is directly in a folder, each list in the order of the names.
struct FolderContents {
  std::vector<Path> images;
  std::vector<Path> folders;
  std::vector<Path> unknown;  ///< Dead links, and files that are neither images nor notes.
};

/// The identity_of() each of these that exists.
std::set<std::string> identities_of(std::span<const Path> paths);

/// Passes over hidden entries, notes such as logs, and `excluded` files and folders.
FolderContents list_folder(const Path& folder, const ReadOptions& options,
                           std::span<const Path> excluded);

/// Those of a folder's images that make one stack for this purpose, in the order of their numbers.
/// The others are left out with a warning. Throws SeveralStacks where that leaves a choice.
std::vector<Path> order_frames(const Path& folder, std::span<const Path> images, Purpose purpose,
                               const Warn& warn);

/// Whether it does not exist, and its last part has a wildcard.
bool is_pattern(const Path& path);

/// The images that a pattern matches, in the order of their numbers.
std::vector<Path> files_matching(const Path& pattern, const ReadOptions& options);

/// Sorts one series as sort_series() does, and other paths with their numbers taken as numbers.
void sort_naturally(std::vector<Path>& paths);

/// The names of what a folder holds, for a message: the first few, and how many more there are.
std::string join_first_few(std::vector<std::string> names);

}  // namespace tomoprep
