#pragma once

#include <memory>

namespace tomoprep::cpu {

/// Unscaled complex transforms of one length, on interleaved real and imaginary parts. They run
/// out of place, between arrays aligned to 64 bytes, and from any number of threads at once.
class Fft {
 public:
  explicit Fft(int length);

  void forward(float* in, float* out) const;
  void inverse(float* in, float* out) const;

 private:
  struct Plans;
  std::shared_ptr<const Plans> plans_;
};

}  // namespace tomoprep::cpu
