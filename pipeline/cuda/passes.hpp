#pragma once

#include <span>
#include <vector>

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/resources.hpp"
#include "pipeline/backend.hpp"

namespace tomoprep {

/// A plan's passes on one GPU, with their memory, captured as graphs.
///
/// Everything runs on one stream. That keeps views in order for the stages with state, and lets all
/// launches share one set of images and one FFT work area.
class CudaPasses {
 public:
  /// `stream` must outlive this.
  CudaPasses(const Plan& plan, const ExecutorOptions& options, cudaStream_t stream);

  /// Enqueues all passes for views whose frames and counts are in device memory.
  /// The plan's feeds go through `staging`: feed_bytes() for each view, of pinned memory that no
  /// earlier launch is still reading.
  void launch(std::span<const View> views, std::byte* staging) const;

  [[nodiscard]] std::size_t feed_bytes() const;

 private:
  struct Prepared {
    cuda::Kernel kernel;
    Measure measure;
  };

  /// Grids and FFT batches are fixed at capture, so a launch takes the smallest graph it fits in.
  struct Captured {
    int views;
    cuda::GraphExec graph;
  };

  void allocate(const Plan& plan, int views);
  void enqueue(int views) const;
  [[nodiscard]] cuda::GraphExec capture(int views) const;

  cudaStream_t stream_;
  std::vector<Feed> feeds_;
  std::vector<Prepared> passes_;
  std::vector<cuda::DeviceMemory> memory_;
  cuda::Descriptor* descriptor_ = nullptr;
  cuda::Buffers buffers_;
  std::vector<Captured> graphs_;
};

}  // namespace tomoprep
