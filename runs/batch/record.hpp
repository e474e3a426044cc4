#pragma once

// The record that a batch adds to each report, to tell later that the study is done.
// docs/batches.md has its format. It lives in the report so that the two cannot be separated, and
// so that shards share no file.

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

/// A hash of the `batch` digest with a study's resolved configuration, its stages' revisions and
/// its list of files. Call it before the study is planned.
std::string study_digest(const std::string& batch, const Study& study);

void add_record(Json& report, const FoundStudy& study, const std::string& digest,
                const OutputFiles& written, std::span<const FileState> inputs);

/// Returns a path as it reads back from a report: JSON cannot hold bytes that are not UTF-8.
std::string as_reported(const Path& path);

class Record {
 public:
  /// Reads the record in `output`'s report. Empty unless a batch has left a readable report there.
  /// Throws DataError if the record has a later format.
  static std::optional<Record> of(const Path& output);

  /// The folder that the batch was writing to.
  [[nodiscard]] Path batch_folder() const;
  /// Whether the run looked at the views for the sweep's direction.
  [[nodiscard]] bool has_direction() const { return has_direction_; }

  [[nodiscard]] const Json& condition() const { return condition_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// The paths of the projections' files, in the form that as_reported() gives.
  [[nodiscard]] std::vector<std::string> paths() const;
  [[nodiscard]] std::vector<std::string> hashes() const;
  /// Whether the output came from any of this study's files, while they held the same DICOM series.
  [[nodiscard]] bool is_of(const FoundStudy& study) const;
  /// Whether the output came from this study's DICOM series, in whatever files.
  [[nodiscard]] bool has_series_of(const FoundStudy& study) const {
    return !series_.empty() && series_ == study.series_digest;
  }

  /// Whether the outputs exist at their recorded sizes, and came from this digest and the inputs'
  /// current contents. Only files whose stamps have changed are hashed again.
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
  bool has_direction_ = false;
  Json condition_;
  std::vector<std::string> warnings_;
  std::vector<Input> inputs_;
  std::vector<std::pair<Path, std::uintmax_t>> outputs_;  ///< Each output file and its bytes.
};

}  // namespace tomoprep
