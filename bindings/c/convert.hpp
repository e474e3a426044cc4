#pragma once

// Conversions between the C interface's structs and the library's own.

#include <tomoprep/tomoprep.h>

#include "pipeline/pipeline.hpp"

namespace tomoprep::c {

/// Converts the configuration and the options, except the callbacks.
Setup to_setup(const tomoprep_config* config, const tomoprep_options& options);
/// Wraps the images as a calibration source. `size` is the frames' size, which is the images'
/// default.
CalibrationSource to_maps(const tomoprep_image* images, std::size_t count, Size size);
Schedule to_schedule(const tomoprep_sweep& sweep);
SweepStart to_start(const tomoprep_sweep& sweep);
Submission to_submission(const tomoprep_frame& frame);

tomoprep_result to_result(const Delivery& delivery, const LivePipeline& pipeline);

}  // namespace tomoprep::c
