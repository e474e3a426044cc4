#pragma once

#include <span>

#include "kernels/cuda/resources.hpp"
#include "pipeline/backend/backend.hpp"

namespace tomoprep {

/// The memory of a volume on one GPU, and the work that ends it.
class CudaVolume {
 public:
  /// Loads the code that ends a volume, too. The result goes to `side`.
  CudaVolume(const VolumePlan& plan, Side side, int device, cudaStream_t stream);

  static Footprint footprint(const VolumePlan& plan, Side side);

  [[nodiscard]] std::byte* sums() const { return device_.get(); }
  [[nodiscard]] std::byte* result() const { return host_ ? host_.get() : on_device(); }
  [[nodiscard]] std::shared_ptr<void> share() const { return host_ ? host_ : device_; }
  [[nodiscard]] std::byte* on_device() const {
    return sums() + (plan_.extra_bytes() > 0 ? plan_.sum_bytes() : 0);
  }

  /// Enqueues the end of the volume, and its download if it goes to the host. The last such work
  /// must have been waited for.
  void finish(std::span<const ViewProjection> views, bool has_all_views, cudaStream_t stream) const;

 private:
  VolumePlan plan_;
  std::shared_ptr<std::byte> device_;  ///< The sums, and after them any result of another type.
  std::shared_ptr<std::byte> host_;
  cuda::PinnedMemory staged_views_;
  cuda::DeviceMemory views_;
};

}  // namespace tomoprep
