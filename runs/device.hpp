#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "pipeline/backend/backend.hpp"

namespace tomoprep {

inline constexpr std::size_t kDefaultVolumeBytes = std::size_t{4} << 30;

/// A back end that opens in the background, since creating a CUDA context takes a quarter of a
/// second or more.
class Device {
 public:
  explicit Device(const BackendOptions& options);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// Waits for the back end to open and returns it. Throws if it failed to open.
  [[nodiscard]] ComputeBackend& backend() const { return *opening_.get(); }
  /// Waits for the back end to open, and returns whether it succeeded.
  [[nodiscard]] bool is_open() const;
  /// Whether the options allow a GPU. It does not wait for the back end.
  [[nodiscard]] bool may_be_gpu() const { return may_be_gpu_; }
  /// The number of threads that work on the host may use.
  [[nodiscard]] int threads() const { return threads_; }
  /// The most that one part of a volume may take: `asked`, or for 0 the default. It may wait.
  [[nodiscard]] std::size_t volume_bytes(std::size_t asked) const;

  /// Marks the GPU as hung. Its memory is then never freed, since freeing would wait for the GPU.
  void mark_hung() { is_hung_ = true; }
  [[nodiscard]] bool is_hung() const { return is_hung_; }

 private:
  std::atomic<bool> is_hung_ = false;
  int threads_;
  bool may_be_gpu_;
  std::shared_future<std::unique_ptr<ComputeBackend>> opening_;
};

}  // namespace tomoprep
