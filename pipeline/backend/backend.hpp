#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "pipeline/backend/executor.hpp"

namespace tomoprep {

enum class BackendKind : std::uint8_t { automatic, cuda, cpu };

struct BackendOptions {
  BackendKind kind = BackendKind::automatic;
  int device = 0;
  int threads = 0;  ///< 0 for all that the process may use.
  /// Whether `device` counts round the GPUs that there are, as a rank among a node's processes
  /// does.
  bool device_wraps = false;
};

struct Footprint {
  std::size_t host = 0;
  std::size_t device = 0;
};

/// Where work runs: a GPU, or the CPU's threads.
class ComputeBackend {
 public:
  using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

  /// Throws DeviceError if CUDA is asked for and does not work.
  static std::unique_ptr<ComputeBackend> open(const BackendOptions& options);

  ComputeBackend() = default;
  ComputeBackend(const ComputeBackend&) = delete;
  ComputeBackend& operator=(const ComputeBackend&) = delete;
  virtual ~ComputeBackend() = default;

  /// "cuda" or "cpu".
  [[nodiscard]] virtual std::string name() const = 0;
  /// The card; or the threads and vector instructions, and why no GPU was taken.
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] std::string in_words() const { return name() + " (" + description() + ')'; }

  /// Does all allocation and capture. The executor must not outlive this.
  virtual std::unique_ptr<Executor> build(const Plan& plan, const ExecutorOptions& options) = 0;
  /// What build() would allocate.
  virtual Footprint memory_need(const Plan& plan, const ExecutorOptions& options) = 0;

  /// Lets copies to and from host memory go straight over the bus, while the result is held. Null
  /// where the driver will not have it.
  virtual std::shared_ptr<void> pin(void* memory, std::size_t bytes) = 0;

  /// Memory for resident frames.
  virtual Buffer allocate(std::size_t bytes) = 0;
  /// Starts a copy between any of host memory and Buffers, at the best rate the back end has.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void finish_copies() = 0;
};

/// `instead_of_gpu` says why no GPU is used, where one was looked for.
std::unique_ptr<ComputeBackend> open_cpu_backend(int threads, std::string instead_of_gpu);
/// Throws DeviceError, with the cause, unless this build's kernels run on the chosen device.
std::unique_ptr<ComputeBackend> open_cuda_backend(const BackendOptions& options);

}  // namespace tomoprep
