#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "data/frame.hpp"

namespace tomoprep::cuda {

/// A cuFFT plan for unscaled transforms in place. cuFFT is loaded when the first plan is made, so a
/// host without it can still run every stage list that does not need it.
class FftPlan {
 public:
  FftPlan(int length, int batch);
  /// Plans the transform of one real plane to its half spectrum, or back, in rows of width / 2 + 1
  /// complex values.
  FftPlan(Size plane, bool is_inverse);
  ~FftPlan();
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;

  [[nodiscard]] std::size_t work_bytes() const { return work_bytes_; }

  /// Sets the stream and the work area of the next transforms. Transforms left on another stream
  /// would be missing from a captured graph.
  void bind(cudaStream_t stream, std::byte* work) const;
  void forward(float2* values) const;
  void inverse(float2* values) const;

 private:
  template <class Make>
  void plan(Make make);

  bool is_real_ = false;
  int handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace tomoprep::cuda
