#pragma once

// The names of a batch's studies, given what earlier batches have left in its folder.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runs/batch/record.hpp"

namespace tomoprep {

/// A study keeps the name that an earlier batch gave it, and no other study gets that name. Shards
/// agree on the names without contact, whenever each starts.
class BatchNames {
 public:
  /// Reads the records in `folder`, less those under `root`. `studies` are all of the archive's,
  /// and must outlive this, as must `options`.
  BatchNames(const Path& root, const Path& folder, const std::vector<FoundStudy>& studies,
             const ReadOptions& options);

  /// For the study at this place. It is read whole if it may be an earlier one that has been moved.
  Path name_of(std::size_t place);
  /// The stamp that the output's record had when it was read. Empty if it had none.
  [[nodiscard]] std::string report_stamp(const Path& output) const;

 private:
  struct Earlier {
    Path name;
    Record record;
    bool is_nested;  ///< Whether its batch had a folder inside this one.
  };

  void read_records(const Path& root, const Path& folder);
  void match_by_paths();
  /// The record of a study that had the same contents elsewhere, or null.
  [[nodiscard]] const Earlier* find_moved(const FoundStudy& study) const;

  const std::vector<FoundStudy>& studies_;
  const ReadOptions& options_;
  std::vector<Earlier> earlier_;
  std::map<Path, std::string> stamps_;  ///< Of their reports, by the output.
  std::set<std::string> recorded_;      ///< Their names, in lower case like the next two.
  std::set<std::string> listed_;        ///< Those that the studies were found under.
  std::set<std::string> claimed_;       ///< Those of `recorded_` that a study has.
  std::map<std::size_t, Path> kept_;    ///< By the study's place.
  std::multimap<std::string, const Earlier*> by_first_file_;  ///< By its name, without the folder.
};

}  // namespace tomoprep
