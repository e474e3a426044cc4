#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "pipeline/backend/backend.hpp"

namespace tomoprep {

/// A back end that opens beside other work, as a CUDA context takes a quarter of a second or more.
class Device {
 public:
  explicit Device(const BackendOptions& options);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// Waits for it, and throws if it did not open.
  [[nodiscard]] ComputeBackend& backend() const { return *opening_.get(); }
  /// Waits for it too.
  [[nodiscard]] bool is_open() const;
  /// Without waiting.
  [[nodiscard]] bool may_be_gpu() const { return may_be_gpu_; }
  /// How many the host's work may take.
  [[nodiscard]] int threads() const { return threads_; }
  /// From now on none of its memory is freed, as that would wait for it.
  void mark_hung() { is_hung_ = true; }
  [[nodiscard]] bool is_hung() const { return is_hung_; }

 private:
  std::atomic<bool> is_hung_ = false;
  int threads_;
  bool may_be_gpu_;
  std::shared_future<std::unique_ptr<ComputeBackend>> opening_;
};

}  // namespace tomoprep
