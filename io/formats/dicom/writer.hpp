#pragma once

// Writes DICOM: simulated projections, and volumes. Processed views are not written so, as
// projection objects hold no signed reals.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/geometry.hpp"
#include "io/formats/stack_writer.hpp"

namespace tomoprep::dicom {

struct Acquisition {
  Size size;
  Geometry geometry;
  std::vector<double> mas;  ///< Each view's mAs.
  /// The seed of the UIDs. It must differ between acquisitions whose pixels differ.
  std::string identity;
};

/// Throws UsageError unless a mammography header can state this geometry.
void check_writable(const Acquisition& acquisition);

/// Creates a file for uint16 frames: all views as a Breast Projection X-Ray object, or `view` alone
/// as a Digital Mammography one. Both are For Processing, and cranio-caudal.
std::unique_ptr<StackWriter> create(const Path& path, const Acquisition& acquisition,
                                    std::optional<int> view);

/// Creates a Breast Tomosynthesis object for a float32 volume, in a new series of its input's
/// study. Throws UsageError unless `info` is that of a volume from DICOM projections.
std::unique_ptr<StackWriter> create_volume(const Path& path, const OutputInfo& info);

}  // namespace tomoprep::dicom
