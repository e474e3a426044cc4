#pragma once

#include "app/phantom/detector.hpp"
#include "app/terminal.hpp"
#include "pipeline/plan/plan.hpp"
#include "runs/output_folder.hpp"

namespace tomoprep::app {

/// How the projections are stored.
enum class Storage : std::uint8_t { tiff, dicom_multiframe, dicom_series };

/// How the rig differs from its nominal geometry, and what lies on it.
struct Bench {
  double roll_deg = 0;
  double wobble_mm = 0;
  bool has_bead_plate = false;  ///< Adds a sweep of a bead plate, for `calibrate --beads`.
};

/// The series that are taken for `calibrate`.
struct CalibrationSeries {
  int frames = 0;        ///< Darks, and as many flats.
  bool has_step = true;  ///< Adds a step response, if the panel has lag.
};

/// Simulates the sweep, and adds the files that docs/phantom.md lists to `folder`. Returns the name
/// of the projections' file or subfolder.
std::string write_phantom(OutputFolder& folder, const SweepInfo& sweep,
                          const phantom::DetectorOptions& options, const Bench& bench,
                          CalibrationSeries series, Storage storage, Progress& progress);

}  // namespace tomoprep::app
