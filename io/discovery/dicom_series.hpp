#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/formats/dicom/instance.hpp"

namespace tomoprep::dicom {

/// The files of one sweep: a file of several frames, or single frames of a series.
struct Series {
  std::vector<Path> files;  ///< Sorted by Instance Number.
  std::optional<int> number;
  bool is_one_file = false;  ///< True for a multi-frame file, or one too damaged to tell.
  bool is_sweep = false;     ///< Whether it has several projections For Processing.
  std::string digest;        ///< A hash of the Series Instance UID. Empty if there is no UID.
  std::string problem;
  std::vector<std::string> warnings;
};

/// Sorts the files of an export into sweeps by their headers. Copies of an image, reports and other
/// objects with no image are dropped. A file too damaged to name its series fails the single frames
/// in its folder, as it may be one of them.
std::vector<Series> group_series(const std::vector<Path>& files, const ReadOptions& options);

}  // namespace tomoprep::dicom
