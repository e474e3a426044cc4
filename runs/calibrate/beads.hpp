#pragma once

#include "pipeline/config/json.hpp"
#include "runs/output_folder.hpp"
#include "runs/study.hpp"

namespace tomoprep {

/// What the other series have shown of the panel. Each map may be empty.
struct PanelMaps {
  FloatFrame dark;
  FloatFrame flat;
  Mask bad_pixels;
};

/// Fits the sources of the sweep in `study` to the beads of the file `layout`. It adds poses.txt
/// and beads.png to `folder`, names the poses in `settings`, and returns its part of the summary.
Json calibrate_beads(const Study& study, const Path& layout, const PanelMaps& maps,
                     OutputFolder& folder, Arguments& settings, const Warn& warn);

}  // namespace tomoprep
