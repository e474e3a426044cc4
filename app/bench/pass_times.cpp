#include "app/bench/pass_times.hpp"

#include <algorithm>

#include "app/bench/timing.hpp"
#include "app/interrupt.hpp"
#include "pipeline/stream/stream.hpp"

namespace tomoprep::app {

std::vector<PassTime> time_passes(ComputeBackend& backend, const Plan& plan, Stack& stack,
                                  bool graph) {
  constexpr int kSamples = 15;
  const auto executor = backend.build(plan, {.slots = 1, .graph = graph, .timed = true});
  executor->warm_up();
  Stream stream(*executor, plan);
  std::vector<std::vector<float>> times(plan.passes.size());
  const int views = std::min(plan.input.views, kSamples);
  for (int sample = 0; sample < kSamples; ++sample) {
    check_interrupt();
    const int view = sample % views;
    std::byte* frame = stream.borrow();
    stack.read(view, {frame, plan.input.frame_bytes()});
    if (view == 0) stream.begin(plan.input);
    const Submission submission{.data = frame, .id = static_cast<std::uint64_t>(view)};
    stream.submit(1, [&](int) { return submission; });
    stream.drain();
    if (view + 1 == views) stream.abort();
    for (std::size_t i = 0; i < times.size(); ++i)
      times[i].push_back(static_cast<float>(executor->pass_ms()[i]));
    if (const auto result = stream.next()) stream.release(result->slot);
  }
  std::vector<PassTime> rows;
  rows.reserve(times.size());
  for (const PlannedPass& pass : plan.passes)
    rows.push_back({pass.work(), pass.kind(), quantile(times[rows.size()], 0.5), pass.traffic()});
  return rows;
}

double measure_copy_rate(ComputeBackend& backend) {
  constexpr std::size_t kBytes = 256 << 20;
  const ComputeBackend::Buffer from = backend.allocate(kBytes);
  const ComputeBackend::Buffer to = backend.allocate(kBytes);
  // Fill the source, since untouched pages would all map to the same zero page.
  const std::vector<std::byte> filler(kBytes / 16, std::byte{0x5a});
  for (std::size_t at = 0; at < kBytes; at += filler.size())
    backend.copy(from.get() + at, filler.data(), filler.size());
  backend.finish_copies();
  return 2.0 * kBytes /
         median_ms([&] { backend.copy(to.get(), from.get(), kBytes); },
                   [&] { backend.finish_copies(); });
}

}  // namespace tomoprep::app
