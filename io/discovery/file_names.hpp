#pragma once

// What the names of files say: their series, their order, their gaps and their purpose.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// A file's name without an image's extension, and with # for each number: the same for all of a
/// series.
std::string name_pattern(const Path& file);

/// Sorts the files of one series by the number that counts them, or else by all their numbers.
/// Throws UsageError where the numbers leave the order open.
void sort_series(std::vector<Path>& files);

/// Whether they are of one series in one folder.
bool is_one_series(std::span<const Path> files);

/// Whether the last number in the names of one series counts from its start more than once, as for
/// two scans, or for two channels.
bool counts_again(std::span<const Path> files);

/// The files that are missing between these, if they are one series in its order.
Gaps gaps_in(std::span<const Path> files);

/// Whether `single` is named as a first frame is by programs that number only the later ones.
bool may_be_first_of(const Path& single, const Path& first_numbered);

/// The words of a name, in lower case. A capital after a small letter starts a new one.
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

/// Whether a shell's wildcard for `first`'s series of darks or flats would also give `next`.
bool continues(const Path& first, const Path& next);

}  // namespace tomoprep
