#pragma once

#include <string>

#include "io/formats/stack_writer.hpp"

namespace tomoprep::dicom {

/// How a volume's values are stored: value = intercept + slope * sample.
struct VoxelScale {
  double intercept = 0;
  double slope = 1;
  std::array<double, 2> window{0, 65535};  ///< The samples to show as black and as white.
  std::string digest{};  ///< A hash of the voxels, which the new UIDs derive from.
};

/// The bytes of a Breast Tomosynthesis file, up to its Pixel Data element. The patient, the study
/// and the view are those of `info.dicom_source`. Throws DataError if that does not say how the
/// patient was placed.
std::string volume_header(const OutputInfo& info, const VoxelScale& scale);

}  // namespace tomoprep::dicom
