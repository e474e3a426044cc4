#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// Fills a slot with a view's samples.
using ReadView = std::function<void(int view, std::span<std::byte> frame)>;
/// Takes a view's result, which is valid during the call.
using WriteView = std::function<void(int view, std::span<const float> frame, const Counts& counts)>;

/// Takes one sweep round the executor's ring of slots. `read` is called on a thread of its own and
/// `write` on the caller's, each in the order of the views, while the executor works in between.
/// What either throws ends the sweep and is thrown from here, with no slot left in flight.
void stream_sweep(Executor& executor, int views, const ReadView& read, const WriteView& write);

}  // namespace tomoprep
