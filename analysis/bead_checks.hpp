#pragma once

// Judges a bead fit. A small residual is not enough: a robust fit can drop the beads that disagree.

#include "analysis/fit_beads.hpp"

namespace tomoprep {

/// Throws DataError if the layout has too few beads, or one that cannot cast a shadow.
void check_layout(const BeadScan& scan);
/// Throws DataError if a view has too few beads, or if the fit is poor.
void check_fit(const BeadScan& scan, const BeadFit& fit);
/// Warnings about a fit that is good enough to use, but whose heights may be off.
std::vector<std::string> doubts_about(const BeadScan& scan, const BeadFit& fit);

}  // namespace tomoprep
