#pragma once

#include <cstddef>
#include <span>

#include "io/formats/dicom/instance.hpp"

namespace tomoprep::dicom {

/// Whether a compressed frame's own header and its length fit `layout`. The decoders trust both:
/// they allocate what is claimed, and DCMTK's decoders read and write out of bounds if it is
/// untrue.
bool can_hold_frame(std::span<const std::byte> packed, const Layout& layout);

}  // namespace tomoprep::dicom
