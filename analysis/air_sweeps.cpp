#include "analysis/air_sweeps.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

namespace tomoprep::calibrate {

std::vector<FrameSource> split_into_sweeps(const FrameSource& frames, int views) {
  std::vector<FrameSource> sweeps;
  for (int first = 0; first < frames.frames; first += views) {
    std::vector<int> indices(views);
    std::iota(indices.begin(), indices.end(), first);
    sweeps.push_back(frames.only(std::move(indices)));
  }
  return sweeps;
}

AirSweeps::AirSweeps(std::vector<FrameSource> sweeps, const LagFit& lag)
    : sweeps_(std::move(sweeps)), removers_(sweeps_.size(), LagRemover(lag)) {}

FrameSource AirSweeps::next_view(const FloatFrame& dark) {
  const auto frames = std::make_shared<std::vector<FloatFrame>>();
  for (std::size_t sweep = 0; sweep < sweeps_.size(); ++sweep)
    removers_[sweep].remove(frames->emplace_back(sweeps_[sweep].frame(view_)), dark);
  ++view_;
  return {dark.size, DType::float32, static_cast<int>(frames->size()),
          [frames](int sweep, std::span<std::byte> samples) {
            std::ranges::copy(std::as_bytes(std::span((*frames)[sweep].pixels)), samples.begin());
          }};
}

}  // namespace tomoprep::calibrate
