#pragma once

// The names of a batch's studies, given what earlier batches have left in its folder.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runs/batch/record.hpp"

namespace tomoprep {

/// Assigns output names. A study keeps the name that an earlier batch gave it, and no other study
/// gets that name. Shards agree on the names without communicating, whenever each starts.
class BatchNames {
 public:
  /// Reads the records in `folder`, except those under `root`. `studies` lists the whole archive,
  /// not one shard. It and `options` must outlive this object.
  BatchNames(const Path& root, const Path& folder, const std::vector<FoundStudy>& studies,
             const ReadOptions& options);

  /// Returns the name of `studies[place]`. The study's files are hashed in full if it may be an
  /// earlier study that has been moved.
  Path name_of(std::size_t place);
  /// The stamp that the output's report had when it was read. Empty if there was no report.
  [[nodiscard]] std::string report_stamp(const Path& output) const;

 private:
  struct Earlier {
    Path name;
    Record record;
    bool is_nested;  ///< Whether its batch had a folder inside this one.
  };

  void read_records(const Path& root, const Path& folder);
  void match_by_paths();
  /// Finds the record of a study with the same contents at another path. Null if there is none.
  [[nodiscard]] const Earlier* find_moved(const FoundStudy& study) const;

  const std::vector<FoundStudy>& studies_;
  const ReadOptions& options_;
  std::vector<Earlier> earlier_;
  /// Each earlier report's stamp, by its output's path.
  std::map<Path, std::string> stamps_;
  /// The names of the earlier outputs, in lower case.
  std::set<std::string> recorded_;
  /// The names that the studies were found under, in lower case.
  std::set<std::string> listed_;
  /// The names in `recorded_` that have been matched to a study.
  std::set<std::string> claimed_;
  /// The earlier names that studies keep, by the study's index.
  std::map<std::size_t, Path> kept_;
  /// The records that no study matched by path, by the file name of their first input.
  std::multimap<std::string, const Earlier*> by_first_file_;
};

}  // namespace tomoprep
