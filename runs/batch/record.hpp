#pragma once

// What a batch adds to each report, to know later that the study is done. docs/batches.md has its
// format. It is in the report so that the two cannot part, and shards have no file in common.

#include <optional>
#include <span>
#include <string>

#include "io/discovery/studies.hpp"
#include "runs/run.hpp"

namespace tomoprep {

/// A hash of what the results of all studies depend on, beyond their own configurations and the
/// contents of their files: the options, and which frames the calibration's folders hold.
std::string batch_digest(const Request& request, const Configuration& config,
                         const RunOptions& options);

/// That with a study's resolved configuration, its stages' revisions and its list of files, before
/// it is planned.
std::string study_digest(const std::string& batch, const Study& study);

void add_record(Json& report, const FoundStudy& study, const std::string& digest,
                const OutputFiles& written, std::span<const FileState> inputs);

/// A path as a report gives it back: JSON cannot hold bytes that are not UTF-8.
std::string as_reported(const Path& path);

class Record {
 public:
  /// None unless a batch has left a readable report for `output`. Throws DataError if a later
  /// version has.
  static std::optional<Record> of(const Path& output);

  /// The folder that the batch was writing to.
  [[nodiscard]] Path batch_folder() const;

  /// Those of the projections' files, as JSON can hold them.
  [[nodiscard]] std::vector<std::string> paths() const;
  [[nodiscard]] std::vector<std::string> hashes() const;
  /// Whether it was made from any of this study's files, while they held the same DICOM series.
  [[nodiscard]] bool is_of(const FoundStudy& study) const;
  /// Whether it was made from this study's DICOM series, in whatever files.
  [[nodiscard]] bool has_series_of(const FoundStudy& study) const {
    return !series_.empty() && series_ == study.series_digest;
  }

  /// Whether the outputs are there, and came from this digest and the files as they are now. Only
  /// files with new stamps are read.
  [[nodiscard]] bool is_current(const std::string& digest, const Study& study,
                                FileStates& shared) const;

 private:
  struct Input {
    std::string role;
    std::string path;
    FileState state;
  };

  Record(Path output, const Json& report);

  Path output_;
  Path name_;
  std::string digest_;
  std::string series_;
  std::vector<Input> inputs_;
  std::vector<std::pair<Path, std::uintmax_t>> outputs_;  ///< With their sizes.
};

}  // namespace tomoprep
