#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "pipeline/backend/executor.hpp"
#include "pipeline/stream/messages.hpp"

namespace tomoprep {

/// Fills a slot with a view's samples.
using ReadView = std::function<void(int view, std::span<std::byte> frame)>;
/// Receives a view's result, which is valid only during the call.
using WriteView =
    std::function<void(int view, std::span<const std::byte> frame, const ViewCounts& counts)>;

/// Takes a slice of a volume, which is valid during the call. Several threads call it at once.
using WriteSlice = std::function<void(int slice, std::span<const std::byte> voxels)>;

/// Gets each view's flags once all views have been seen. If it returns false, no volume is made.
using Review = std::function<bool(std::vector<std::uint32_t> flags)>;

enum class Calls : std::uint8_t {
  in_order,  ///< One read at a time and one write at a time, each in the order of the views.
  at_once,   ///< Reads and writes run concurrently, one for each slot, in any order.
};

/// Runs the plan's own sweep through a Stream, with a thread for each of the executor's slots. A
/// thread reads a view into a borrowed slot, submits it in its turn, and writes the next result. An
/// exception from `read` or `write` ends the sweep and is rethrown here, with nothing left in
/// flight. `warn` gets the sweep warnings. If the whole sweep shows that some views had the wrong
/// air level, every view is read and written again. Throws HungDevice if no frame is finished
/// within `watchdog`.
///
/// With slices, `write` gets each view's counts but no pixels, and `write_slice` gets the volume.
/// All views are read again for each part of it.
void stream_sweep(Executor& executor, const Plan& plan, const ReadView& read,
                  const WriteView& write, Calls calls = Calls::in_order, const Warn& warn = {},
                  Timeout watchdog = {}, const WriteSlice& write_slice = {},
                  const Review& review = {});

}  // namespace tomoprep
