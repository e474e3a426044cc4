#include "app/bench/check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "pipeline/backend/backend.hpp"
#include "pipeline/stream/sweep_loop.hpp"

namespace tomoprep::app {

double checked_error(const PlanInputs& plan_inputs, const FrameOf& input, const FrameOf& result) {
  const auto cpu = ComputeBackend::open({.kind = BackendKind::cpu});
  const Plan plan = make_plan(plan_inputs, false);
  const auto executor = cpu->build(plan, {});
  std::vector<float> timed(plan.output.size.pixels());
  std::vector<float> expected(timed.size());
  double worst = 0;
  stream_sweep(
      *executor, plan,
      [&](int view, std::span<std::byte> frame) { std::ranges::copy(input(view), frame.begin()); },
      [&](int view, std::span<const std::byte> frame, const ViewCounts&) {
        const std::span<const std::byte> own = result(view);
        if (own.empty()) return;
        to_float(plan.output.type, own.data(), timed);
        to_float(plan.output.type, frame.data(), expected);
        double off = 0;
        double norm = std::numeric_limits<double>::min();
        for (std::size_t i = 0; i < timed.size(); ++i) {
          const double difference = timed[i] - expected[i];
          off += difference * difference;
          norm += double{expected[i]} * expected[i];
        }
        worst = std::isfinite(off) ? std::max(worst, std::sqrt(off / norm)) : INFINITY;
      });
  constexpr double kChainTolerance = 1e-4;
  if (worst > kChainTolerance) {
    throw DeviceError("the timed result differs from the CPU's by ", worst, " of its norm");
  }
  return worst;
}

}  // namespace tomoprep::app
