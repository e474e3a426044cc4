#pragma once

// The benchmark's made-up data.

#include <vector>

#include "app/bench/cases.hpp"

namespace tomoprep::app {

/// Adds a random dark and flat, and marks 0.2% of the pixels as bad.
void add_random_maps(Size size, CalibrationMaps& maps);

/// The root mean square of the line integrals in a frame of Content::object.
double object_line_integral();

/// The frames of a job's sweep, one after the other, with counts between its dark and its flat.
std::vector<std::byte> bench_frames(Content content, const PlanInputs& inputs);

}  // namespace tomoprep::app
