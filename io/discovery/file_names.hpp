#pragma once

// Parses file names for their series, order, gaps and purpose.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// A file's name without an image extension, and with # for each number. All files of a series have
/// the same pattern.
std::string name_pattern(const Path& file);

/// Sorts the files of one series by their frame counter, or else by all their numbers. Throws
/// UsageError if the order is ambiguous.
void sort_series(std::vector<Path>& files);

/// Whether the files are one numbered series in one folder.
bool is_one_series(std::span<const Path> files);

/// Whether the last number in the names of one series restarts, as it does for two scans or two
/// channels.
bool counts_again(std::span<const Path> files);

/// The gaps in the files' numbering. Empty unless the files are one series, in order.
Gaps gaps_in(std::span<const Path> files);

/// Whether `single` could be the frame before `first_numbered`. Some programs number every frame
/// but the first.
bool may_be_first_of(const Path& single, const Path& first_numbered);

/// The words of a file's name, in lower case. A capital after a small letter starts a new word.
std::vector<std::string> words_in(const Path& file);

/// What a word such as "dark" or "gain" says of a file.
struct Hint {
  Purpose purpose = Purpose::projections;
  /// False where the word may describe the projections instead, as in `high_gain`.
  bool is_clear = false;

  [[nodiscard]] bool is_dark_or_flat() const {
    return is_clear && (purpose == Purpose::dark || purpose == Purpose::flat);
  }
};

Hint hint_in(const Path& file, const std::set<std::string>& ignored = {});

/// Whether `next` belongs to the same series of darks or flats as `first`, so that one shell
/// wildcard would give both.
bool continues(const Path& first, const Path& next);

}  // namespace tomoprep
