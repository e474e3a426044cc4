#pragma once

// The page by which a person looks a batch over. docs/batches.md describes it.

#include "runs/batch/summary.hpp"

namespace tomoprep {

Path page_path(const Path& folder);

/// Writes the page, from the summaries of all shards that have one so far, and their reports. A
/// file of that name that is no such page is kept, with a warning.
void write_page(const BatchSummary& summary, const Warn& warn);

}  // namespace tomoprep
