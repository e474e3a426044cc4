#pragma once

// What a study's report says of its views, for the batch's summary and its page.

#include <string>

#include "pipeline/config/json.hpp"
#include "runs/report.hpp"

namespace tomoprep {

/// The number of `views`, the median `level` of their means, and under `flags`, the views that have
/// each. The level is null for a report whose views were not examined.
Json condition_in(const Json& report);

/// A small PNG of a summary's picture, in Base64. Empty if it has none.
std::string encoded_picture(const RunSummary& summary);

}  // namespace tomoprep
