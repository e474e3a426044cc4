#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace tomoprep::cuda {

/// A batch of unscaled complex transforms, in place. cuFFT is loaded when the first is planned, so
/// a host without it can still run all that needs no FFT.
class FftPlan {
 public:
  FftPlan(int length, int batch);
  ~FftPlan();
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;

  [[nodiscard]] std::size_t work_bytes() const { return work_bytes_; }

  /// Where the next transforms run. A plan left on another stream would be missing from a graph.
  void bind(cudaStream_t stream, std::byte* work) const;
  void forward(float2* lines) const;
  void inverse(float2* lines) const;

 private:
  int handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace tomoprep::cuda
