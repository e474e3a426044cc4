#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "pipeline/backend.hpp"

namespace tomoprep {

/// Fills a slot with a view's samples.
using ReadView = std::function<void(int view, std::span<std::byte> frame)>;
/// Takes a view's result, which is valid during the call.
using WriteView =
    std::function<void(int view, std::span<const std::byte> frame, const Counts& counts)>;

enum class Calls : std::uint8_t {
  in_order,  ///< One read at a time and one write at a time, each in the order of the views.
  at_once,   ///< As many as there are slots, in any order.
};

/// Takes one sweep round the executor's ring of slots. Each slot has a thread, which reads a view,
/// starts it in its turn, waits for it and writes it; view k takes slot k modulo their number.
/// What `read` or `write` throws ends the sweep and is thrown from here, with no slot left in
/// flight.
void stream_sweep(Executor& executor, int views, const ReadView& read, const WriteView& write,
                  Calls calls = Calls::in_order);

}  // namespace tomoprep
