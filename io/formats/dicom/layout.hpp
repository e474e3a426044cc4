#pragma once

#include <dcmtk/dcmdata/dcxfer.h>

#include "io/formats/dicom/attributes.hpp"

namespace tomoprep::dicom {

/// Fills in the image's layout and padding. Throws DataError if the file cannot hold such pixels.
/// `stop` is the number of bytes that DCMTK has consumed, up to and including Pixel Data's tag and
/// length.
void read_layout(const File& file, const DcmXfer& syntax, const Attributes& meta,
                 const Attributes& top, std::uint64_t stop, Instance& image);

}  // namespace tomoprep::dicom
