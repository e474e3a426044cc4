#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/formats/formats.hpp"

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
};

/// Passes over hidden entries, files that are no images, and `excluded` files and folders.
FolderContents list_folder(const Path& folder, const ReadOptions& options,
                           std::span<const Path> excluded);

/// Those of a folder's images that make one stack, in the numeric order of their names. Images that
/// do not belong to the numbered series are left out with a warning; several series throw
/// SeveralStacks.
std::vector<Path> order_frames(const Path& folder, std::span<const Path> images, const Warn& warn);

/// The names of what a folder holds, for a message: the first few, and how many more there are.
std::string join_first_few(std::vector<std::string> names);

/// A file's name without its numbers or an image's extension: the same for all of a series.
std::string name_pattern(const Path& file);

/// Whether a name's pattern has a word such as "dark" or "flat".
bool names_calibration(const std::string& pattern);

}  // namespace tomoprep
