#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// A DICOM series, a file of several frames, or a folder of single frames.
struct FoundStudy {
  /// Relative, with no extension and no `..`: `a/b` for the file ROOT/a/b.tif or the folder
  /// ROOT/a/b. No two studies share one, even where letter case is ignored. It may hold dots, so
  /// add an extension with `+=`.
  Path name;
  /// In order. Given as inputs, they open the study.
  std::vector<Path> files;
  /// Why it cannot be read, naming the file. If not empty, the study has failed.
  std::string problem{};
  /// About the choice of `files`. Opening them will not repeat these.
  std::vector<std::string> warnings{};
  bool is_dicom = false;
  bool is_dicom_sweep = false;  ///< Whether it has several projections For Processing.
  std::optional<int> series_number{};
  std::string series_digest{};  ///< A hash that tells its DICOM series from others.
};

/// All studies under `root`, which may be one itself, in the order of their names.
///
/// `skipped` are the files and folders that are no studies: the outputs and the calibration. `warn`
/// is told of what belongs to no study. Throws DataError if `root` cannot be listed.
std::vector<FoundStudy> find_studies(const Path& root, const ReadOptions& options,
                                     std::span<const Path> skipped, const Warn& warn);

/// Names one of a folder's unknown files, with the cause and the way round it.
std::string why_not_read(const Path& file);

}  // namespace tomoprep
