#include "app/preview/planes.hpp"

#include <algorithm>

#include "pipeline/backend/backend.hpp"
#include "pipeline/stream/sweep_loop.hpp"

namespace tomoprep {

std::vector<FloatFrame> backproject(const SweepInfo& sweep, const ReadSamples& views,
                                    SliceHeights heights) {
  PlanInputs inputs;
  inputs.input = sweep;
  inputs.saturation = top_of(DType::float32);
  inputs.slices = heights;
  const Plan plan = make_plan(std::move(inputs));
  const auto cpu = ComputeBackend::open({.kind = BackendKind::cpu});
  std::vector slices(heights.count, FloatFrame(sweep.size));
  stream_sweep(
      *cpu->build(plan, {}), plan, views, [](int, std::span<const std::byte>, const ViewCounts&) {},
      Calls::at_once, {}, {},
      [&](int slice, std::span<const std::byte> voxels) {
        std::ranges::copy(voxels, std::as_writable_bytes(std::span(slices[slice].pixels)).begin());
      });
  return slices;
}

}  // namespace tomoprep
