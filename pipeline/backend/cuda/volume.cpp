#include "pipeline/backend/cuda/volume.hpp"

#include <algorithm>

#include "kernels/cuda/launch.hpp"

namespace tomoprep {
namespace {

constexpr std::size_t kViewTableBytes = kMaxVolumeViews * sizeof(ViewProjection);

}  // namespace

CudaVolume::CudaVolume(const VolumePlan& plan, Side side, int device, cudaStream_t stream)
    : plan_(plan),
      device_(cuda::shared(cuda::allocate_device(plan.sum_bytes() + plan.extra_bytes()), device)),
      host_(side == Side::host ? cuda::shared(cuda::allocate_pinned(plan.result_bytes()), device)
                               : nullptr),
      staged_views_(cuda::allocate_pinned(kViewTableBytes)),
      views_(cuda::allocate_device(kViewTableBytes)) {
  cuda::finish_volume(plan.pattern, nullptr, 0, true, nullptr, nullptr, stream);
}

Footprint CudaVolume::footprint(const VolumePlan& plan, Side side) {
  return {kViewTableBytes + (side == Side::host ? plan.result_bytes() : 0),
          kViewTableBytes + plan.sum_bytes() + plan.extra_bytes()};
}

void CudaVolume::finish(std::span<const ViewProjection> views, bool has_all_views,
                        cudaStream_t stream) const {
  std::ranges::copy(std::as_bytes(views), staged_views_.get());
  cuda::copy(views_.get(), staged_views_.get(), views.size_bytes(), stream);
  cuda::finish_volume(plan_.pattern, reinterpret_cast<const ViewProjection*>(views_.get()),
                      static_cast<int>(views.size()), has_all_views,
                      reinterpret_cast<float*>(sums()),
                      plan_.extra_bytes() > 0 ? on_device() : nullptr, stream);
  if (host_) cuda::copy(host_.get(), on_device(), plan_.result_bytes(), stream);
}

}  // namespace tomoprep
