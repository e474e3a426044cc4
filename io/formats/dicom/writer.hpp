#pragma once

// Writes simulated projections as DICOM. Results are not written as DICOM, since these objects
// cannot hold signed reals.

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

}  // namespace tomoprep::dicom
