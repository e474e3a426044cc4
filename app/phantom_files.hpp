#pragma once

#include "app/output_folder.hpp"
#include "app/terminal.hpp"
#include "data/phantom/detector.hpp"
#include "pipeline/plan.hpp"

namespace tomoprep::app {

/// Simulates the sweep, and adds the files that docs/phantom.md lists.
void write_phantom(OutputFolder& folder, const Sweep& sweep,
                   const phantom::DetectorOptions& options, int calibration_frames,
                   Progress& progress);

}  // namespace tomoprep::app
