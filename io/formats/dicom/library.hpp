#pragma once

namespace tomoprep::dicom {

/// Sets DCMTK up, with its dictionary, the first time that it is called.
void prepare_library();

}  // namespace tomoprep::dicom
