#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/formats/formats.hpp"

namespace tomoprep {

/// A DICOM series, a file of several frames, or a folder of single frames.
struct FoundStudy {
  /// The study's name, a relative path with no extension and no `..`: `a/b` for the file
  /// ROOT/a/b.tif or the folder ROOT/a/b. It is unique, even where letter case is ignored. It may
  /// hold dots, so add an extension with `+=`.
  Path name;
  /// The study's files, in order. Passed as inputs, they open the study.
  std::vector<Path> files;
  /// Why the study cannot be read, naming the file. If not empty, the study has failed.
  std::string problem{};
  /// Warnings about how `files` were chosen. Opening the files does not repeat them.
  std::vector<std::string> warnings{};
  bool is_dicom = false;
  bool is_dicom_sweep = false;  ///< Whether it has several projections For Processing.
  std::optional<int> series_number{};
  std::string series_digest{};  ///< A hash that tells its DICOM series from others.
};

/// Finds all studies under `root`, which may be one itself, sorted by name.
///
/// `skipped` lists the files and folders that are not studies: the outputs and the calibration.
/// `warn` is told of files that belong to no study. Throws DataError if `root` cannot be listed.
std::vector<FoundStudy> find_studies(const Path& root, const ReadOptions& options,
                                     std::span<const Path> skipped, const Warn& warn);

/// A message that names one of a folder's unknown files, why it is not read, and the remedy.
std::string why_not_read(const Path& file);

}  // namespace tomoprep
