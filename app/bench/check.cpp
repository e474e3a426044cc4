#include "app/bench/check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "pipeline/backend/backend.hpp"
#include "pipeline/stream/sweep_loop.hpp"

namespace tomoprep::app {

namespace {

/// Compares timed results with the CPU's, frame by frame.
class Comparison {
 public:
  explicit Comparison(const PlanInputs& plan_inputs, double allowance = 0)
      : plan_(make_plan(plan_inputs, false)), allowance_(allowance) {}

  /// `result` gives what was timed for a view, or with slices, for a slice.
  double run(const FrameOf& input, const FrameOf& result) {
    const auto cpu = ComputeBackend::open({.kind = BackendKind::cpu});
    const WriteSlice compare = [&](int index, std::span<const std::byte> frame) {
      const std::scoped_lock lock(mutex_);
      if (!frame.empty()) add(result(index), frame);
    };
    stream_sweep(
        *cpu->build(plan_, {}), plan_,
        [&](int view, std::span<std::byte> frame) {
          std::ranges::copy(input(view), frame.begin());
        },
        [&](int view, std::span<const std::byte> frame, const ViewCounts&) {
          compare(view, frame);
        },
        Calls::in_order, {}, {}, compare);
    if (!is_within_)
      throw DeviceError("the timed result differs from the CPU's by ", worst_, " of its norm");
    return worst_;
  }

 private:
  void add(std::span<const std::byte> own, std::span<const std::byte> frame) {
    if (own.empty()) return;
    to_float(plan_.output.type, own.data(), timed_);
    to_float(plan_.output.type, frame.data(), expected_);
    double off = 0;
    double norm = std::numeric_limits<double>::min();
    for (std::size_t i = 0; i < timed_.size(); ++i) {
      const double difference = timed_[i] - expected_[i];
      off += difference * difference;
      norm += double{expected_[i]} * expected_[i];
    }
    worst_ = std::isfinite(off) ? std::max(worst_, std::sqrt(off / norm)) : INFINITY;
    constexpr double kChainTolerance = 1e-4;
    const double allowed =
        (kChainTolerance * std::sqrt(norm)) + (allowance_ * std::sqrt(timed_.size()));
    is_within_ = is_within_ && std::sqrt(off) <= allowed;
  }

  Plan plan_;
  double allowance_;
  std::vector<float> timed_ = std::vector<float>(plan_.output.size.pixels());
  std::vector<float> expected_ = timed_;
  std::mutex mutex_;
  double worst_ = 0;
  bool is_within_ = true;
};

}  // namespace

double checked_error(const BenchJob& job, const FrameOf& input, const FrameOf& result) {
  return Comparison(job.plan_inputs, job.allowance).run(input, result);
}

double checked_volume_error(PlanInputs plan_inputs, const FrameOf& input, const FrameOf& result) {
  SliceHeights& heights = plan_inputs.slices.value();
  const int stride = (heights.count - 1) / 2;
  heights = {heights.first, heights.step * stride, 3};
  return Comparison(plan_inputs).run(input, [&](int slice) { return result(slice * stride); });
}

}  // namespace tomoprep::app
