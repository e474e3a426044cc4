#pragma once

#include "io/formats/dicom/attributes.hpp"

namespace tomoprep::dicom {

/// Reads a View for each frame. `groups` has each frame's own functional groups, or is empty.
std::vector<View> read_views(const Attributes& top, const std::vector<Attributes>& groups,
                             int frames);

}  // namespace tomoprep::dicom
